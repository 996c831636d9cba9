package httplink

import (
	"bytes"
	"context"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/clawmcp/clawmcp/sdk"
)

// The media types of MCP.
const (
	JSON        = "application/json"
	EventStream = "text/event-stream"
)

// A Request is one HTTP request to the server.
type Request struct {
	Method string
	URL    *url.URL
	Accept string
	// Headers are the protocol's, which win over the configured ones.
	Headers map[string]string
	Body    []byte
}

// Do sends a request, with the server's configured headers and token if it goes
// to the configured origin. Its error is a [*sdk.Failure].
func (l *Link) Do(ctx context.Context, r Request) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL.String(), bytes.NewReader(r.Body))
	if err != nil {
		return nil, l.networkFailure(err)
	}
	req.Header.Set("User-Agent", "clawmcp")
	if r.URL == l.URL || sdk.SameOrigin(r.URL, l.URL) {
		l.authorize(req)
	}
	req.Header.Set("Accept", r.Accept)
	if r.Body != nil {
		req.Header.Set("Content-Type", JSON)
	}
	for name, value := range r.Headers {
		req.Header.Set(name, value)
	}
	resp, err := l.client.Do(req)
	if err != nil {
		return nil, l.networkFailure(err)
	}
	l.answered.Store(true)
	return resp, nil
}

func (l *Link) authorize(req *http.Request) {
	for name, value := range l.target.Headers {
		req.Header.Set(name, strings.TrimSpace(value)) // a secret read from a file often ends in a newline
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.token != "" {
		req.Header.Set("Authorization", "Bearer "+l.token)
	}
}

// Succeeded reports whether the status is 2xx.
func Succeeded(resp *http.Response) bool { return resp.StatusCode/100 == 2 }

// MediaType is the response's type, without its parameters.
func MediaType(resp *http.Response) string {
	header := resp.Header.Get("Content-Type")
	if header == JSON || header == EventStream {
		return header
	}
	mediaType, _, _ := mime.ParseMediaType(header)
	return mediaType
}

// ReadBody reads one message.
func ReadBody(resp *http.Response) ([]byte, error) {
	var body bytes.Buffer
	body.Grow(int(min(max(resp.ContentLength, 0), sdk.MaxFrame)) + bytes.MinRead)
	if _, err := body.ReadFrom(io.LimitReader(resp.Body, sdk.MaxFrame+1)); err != nil {
		return nil, &sdk.Failure{Reason: sdk.Broken, Detail: "its answer broke off: " + err.Error()}
	}
	if body.Len() > sdk.MaxFrame {
		return nil, tooLarge(nil)
	}
	return bytes.TrimSpace(bytes.TrimPrefix(body.Bytes(), []byte(byteOrderMark))), nil
}

const byteOrderMark = "\uFEFF"

// Drain reads a short body that says nothing, so that its connection can be used again.
func Drain(resp *http.Response) {
	if MediaType(resp) != EventStream { // which might never end
		_, _ = io.CopyN(io.Discard, resp.Body, 4<<10)
	}
}
