package httplink

import (
	"bytes"
	"slices"

	"github.com/clawmcp/clawmcp/sdk"
	"github.com/clawmcp/clawmcp/sdk/frame"
)

// AnsweredBy reports whether a message, or a batch, holds the response to this request.
func (m Message) AnsweredBy(raw []byte) bool {
	if m.ID == nil {
		return false
	}
	if len(raw) > 0 && raw[0] == '[' {
		return slices.ContainsFunc(frame.Items(raw), func(item frame.Object) bool { return item.Len() > 0 && m.AnsweredBy(item.Raw()) })
	}
	// A careless server sends a number back as a string.
	reply, err := frame.Parse(raw)
	return err == nil && reply.IsResponse() && bytes.Equal(bytes.Trim(reply.ID, `"`), bytes.Trim(m.ID, `"`))
}

// AnswerOr delivers the body of an error status if it is the server's JSON-RPC answer, and otherwise returns the refusal.
func (l *Link) AnswerOr(m Message, refusal *sdk.Failure) error {
	if refusal.Reason == sdk.Rejected && m.AnsweredBy(refusal.Body) {
		l.Deliver(refusal.Body, m.ID)
		return nil
	}
	return refusal
}
