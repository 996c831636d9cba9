package streamablehttp

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/clawmcp/clawmcp/plugins/internal/httplink"
	"github.com/clawmcp/clawmcp/sdk"
)

// headStart is how long calls wait for the GET stream. A server drops what it
// has to say while there is none, but some send no headers before their first event.
const headStart = 200 * time.Millisecond

// startListening opens the stream on which a legacy server speaks unasked.
func (c *conn) startListening() {
	tried := make(chan struct{})
	go c.listen(sync.OnceFunc(func() { close(tried) }))
	select {
	case <-tried:
	case <-time.After(headStart):
	}
}

// listen keeps the stream open for as long as the server offers one.
func (c *conn) listen(tried func()) {
	var cursor httplink.Cursor
	for offered, failures := false, 0; ; failures++ {
		stream, failure := c.get(c.Context(), cursor.LastID)
		c.listening.Store(failure == nil)
		tried()
		switch {
		case failure == nil:
			opened, from := time.Now(), cursor.LastID
			_ = cursor.Follow(stream, c.unasked)
			stream.Close()
			// A stream that ends at once with nothing to show is backed off from like a failure.
			if offered = true; cursor.LastID != from || time.Since(opened) > time.Second {
				failures = 0
			}
		case offered && failure.Reason == sdk.SessionExpired:
			c.Fail(nil, failure)
			return
		case passing(failure):
		case cursor.LastID != "":
			cursor.LastID = "" // it may have forgotten that event
		default:
			return
		}
		if !pause(c.Context(), cursor.Retry, failures) {
			return
		}
	}
}

func (c *conn) unasked(event httplink.Event) {
	switch {
	case event.Name != "message":
	case event.Err != nil:
		c.Fail(nil, event.Err)
	default:
		c.Deliver(event.Data, nil)
	}
}

// get opens an event stream, after the event lastID if one is given.
func (c *conn) get(ctx context.Context, lastID string) (io.ReadCloser, *sdk.Failure) {
	headers := c.sessionHeaders("")
	if lastID != "" {
		headers["Last-Event-Id"] = lastID
	}
	resp, err := c.Do(ctx, httplink.Request{Method: http.MethodGet, URL: c.URL, Accept: httplink.EventStream, Headers: headers})
	if err != nil {
		return nil, httplink.AsFailure(err)
	}
	if !httplink.Succeeded(resp) || httplink.MediaType(resp) != httplink.EventStream {
		defer resp.Body.Close()
		return nil, c.Refusal(resp, headers[sessionHeader] != "")
	}
	return resp.Body, nil
}

// passing reports whether a GET that failed like this may succeed later.
func passing(failure *sdk.Failure) bool {
	switch failure.Status {
	case 0, http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	}
	return failure.Status >= http.StatusInternalServerError && failure.Status != http.StatusNotImplemented
}

// pause waits for as long as the server asked, and longer after failures. It reports whether ctx lasted.
func pause(ctx context.Context, retry time.Duration, failures int) bool {
	const usual, shortest, longest = 250 * time.Millisecond, 20 * time.Millisecond, 30 * time.Second
	wait := max(cmp.Or(retry, usual), shortest)
	if failures > 0 {
		wait = max(wait, min(usual<<min(failures, 8), longest))
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}
