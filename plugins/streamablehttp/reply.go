package streamablehttp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/clawmcp/clawmcp/plugins/internal/httplink"
	"github.com/clawmcp/clawmcp/sdk"
)

const (
	// maxResumeFailures is how often in a row a reply's stream may fail to reopen.
	maxResumeFailures = 4
	// linger is how long a stream may stay open after its answer. Reading to its end saves its connection.
	linger = time.Second
)

// readAnswer takes a reply that is a single message.
func (c *conn) readAnswer(request httplink.Message, resp *http.Response) error {
	body, err := httplink.ReadBody(resp)
	switch {
	case err != nil:
		return err
	case request.AnsweredBy(body):
		c.Deliver(body, request.ID)
		return nil
	case resp.StatusCode == http.StatusAccepted && c.listening.Load():
		return nil // against the rules, but some servers answer on the GET stream
	case len(body) == 0:
		return fmt.Errorf("it took the request (HTTP %d) and gave no answer", resp.StatusCode)
	case httplink.MediaType(resp) == httplink.JSON:
		return errors.New("its reply is not an answer to the request: " + httplink.Gist(body))
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return c.Refusal(resp, false)
}

// A reply is the event stream that answers one request, across reconnections.
type reply struct {
	httplink.Cursor
	conn      *conn
	request   httplink.Message
	resumable bool
	release   func() // ends the HTTP exchange
	settled   *time.Timer
}

// follow reads until the answer. The request may have run by now, so whatever
// goes wrong is reported as [sdk.Broken], which the host never sends again.
func (r *reply) follow(ctx context.Context, body io.Reader) error {
	err := r.Follow(body, r.handle)
	for failures := 0; r.settled == nil; {
		if !r.resumable || r.LastID == "" || failures == maxResumeFailures || !pause(ctx, r.Retry, failures) {
			return unanswered(err)
		}
		stream, failure := r.conn.get(ctx, r.LastID)
		if failure != nil {
			if err, failures = failure, failures+1; !passing(failure) {
				return unanswered(err)
			}
			continue
		}
		err, failures = r.Follow(stream, r.handle), 0
		stream.Close()
	}
	r.settled.Stop()
	return nil
}

func (r *reply) handle(event httplink.Event) {
	if event.Name != "message" {
		return
	}
	final := event.Err != nil || r.request.AnsweredBy(event.Data)
	if event.Err != nil {
		r.conn.Fail(r.request.ID, event.Err)
	} else {
		r.conn.Deliver(event.Data, r.request.ID)
	}
	if final && r.settled == nil {
		r.settled = time.AfterFunc(linger, r.release)
	}
}

func unanswered(cause error) error {
	detail := "its response stream ended before the answer"
	if !errors.Is(cause, io.EOF) {
		detail += " (" + cause.Error() + ")"
	}
	return &sdk.Failure{Reason: sdk.Broken, Detail: detail}
}
