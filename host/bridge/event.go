package bridge

import (
	"cmp"
	"slices"

	"github.com/clawmcp/clawmcp/host/tape"
)

// The types of event, besides those of approvals.
const (
	typeMessage           = "message"
	typeGap               = "gap"
	typePermissionRequest = "claude_permission_request"
)

// An event is an entry of the queue.
type event struct {
	Cursor     int64  `json:"cursor"`
	Type       string `json:"type"`
	SessionKey string `json:"sessionKey,omitzero"`

	Conversation     *conversation `json:"conversation,omitzero"`
	MessageID        string        `json:"messageId,omitzero"`
	MessageSeq       int64         `json:"messageSeq,omitzero"`
	ChannelMessageID string        `json:"channelMessageId,omitzero"`
	Role             string        `json:"role,omitzero"`
	SenderName       string        `json:"senderName,omitzero"`
	SenderIsOwner    bool          `json:"senderIsOwner,omitzero"`
	Text             string        `json:"text,omitzero"` // of a message, or why there is a gap

	RequestID    *string `json:"requestId,omitzero"`
	ToolName     *string `json:"toolName,omitzero"`
	Description  *string `json:"description,omitzero"`
	InputPreview *string `json:"inputPreview,omitzero"`

	approvalID string
	transcript string // the session's id, which changes if its transcript is replaced
	raw        []byte // the Gateway's payload; borrowed from the connection until the event is held or queued
	recorded   int64  // see [message.recorded]
	size       int    // roughly, in memory
}

// messageEvent reads the payload of a session.message.
func messageEvent(payload tape.Value) *event {
	m := messageOf(payload.Get("message"))
	e := &event{
		Type:             typeMessage,
		SessionKey:       payload.String("sessionKey"),
		Conversation:     conversationOf(payload),
		MessageID:        cmp.Or(payload.String("messageId"), m.id()),
		MessageSeq:       payload.Int("messageSeq"),
		ChannelMessageID: m.channelID(),
		Role:             m.String("role"),
		SenderName:       m.meta.String("senderName"),
		SenderIsOwner:    payload.Bool("senderIsOwner"),
		Text:             m.text(),
		raw:              payload.Raw(),
		transcript:       payload.String("sessionId"),
		recorded:         m.recorded(),
	}
	e.size = len(e.raw) + len(e.Text)
	return e
}

// gapEvent says that messages may be missing: from one session, or with no key from any.
func gapEvent(sessionKey, cause string) *event {
	return &event{Type: typeGap, SessionKey: sessionKey, Text: "Messages may have been missed: " + cause + ". Use messages_read to see what is there."}
}

// identity tells the event from any other. Its id is empty if nothing does.
func (e *event) identity() identity {
	return identity{cmp.Or(e.SessionKey, e.Type), cmp.Or(e.MessageID, e.approvalID)}
}

// concerns reports whether a reader of one session, or with no key of all, wants the event.
func (e *event) concerns(sessionKey string) bool {
	return sessionKey == "" || e.SessionKey == sessionKey || e.Type == typeGap && e.SessionKey == ""
}

// appendEvents adds events as a list's items, in two forms. The brief form is for a
// model to read, and leaves out a message's payload: 6 KB that mostly describe the session.
func appendEvents(whole, brief []byte, events []*event) (_, _ []byte) {
	size := 0
	for _, e := range events {
		size += e.size + 512
	}
	whole = slices.Grow(whole, size)
	for i, e := range events {
		if i > 0 {
			whole, brief = append(whole, ','), append(brief, ',')
		}
		start, fields := len(whole), encode(e)
		if whole = append(whole, fields...); e.raw != nil {
			whole = append(append(append(whole[:len(whole)-1], `,"raw":`...), e.raw...), '}')
		}
		if e.Type != typeMessage {
			fields = whole[start:]
		}
		brief = append(brief, fields...)
	}
	return whole, brief
}
