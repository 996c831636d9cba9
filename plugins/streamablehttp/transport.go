// Package streamablehttp is the Streamable HTTP transport, for both eras of
// MCP: each message is a POST, answered with JSON or with an event stream.
package streamablehttp

import (
	"context"
	"io"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/clawmcp/clawmcp/plugins/internal/httplink"
	"github.com/clawmcp/clawmcp/sdk"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"
	// firstModern is the first revision without sessions, the GET stream and resumption.
	firstModern = "2026-07-28"
)

// Transport reaches servers over Streamable HTTP.
type Transport struct{}

// Connect implements [sdk.Transport]. Nothing is sent before the first message.
func (Transport) Connect(_ context.Context, target sdk.Target, _ io.Writer) (sdk.Conn, error) {
	link, err := httplink.New(target)
	if err != nil {
		return nil, err
	}
	c := &conn{Link: link}
	link.Post, link.Goodbye = c.post, c.endSession
	return c, nil
}

type conn struct {
	*httplink.Link
	listenOnce sync.Once
	listening  atomic.Bool // the GET stream is open

	mu               sync.Mutex
	session, version string // of the legacy era; either may be empty
}

func (c *conn) post(ctx context.Context, m httplink.Message) error {
	version := versionOf(m)
	modern := version >= firstModern
	if modern && m.Method == httplink.Cancelled {
		return nil // the end of the request's own stream has said it
	}
	headers := m.Headers
	if !modern && m.Method != "initialize" {
		headers = c.sessionHeaders(version)
		maps.Copy(headers, m.Headers)
	}
	ctx, release := context.WithCancel(ctx)
	defer release()
	resp, err := c.Do(ctx, httplink.Request{
		Method: http.MethodPost, URL: c.URL, Accept: httplink.JSON + ", " + httplink.EventStream, Headers: headers, Body: m.JSON,
	})
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if !httplink.Succeeded(resp) {
		return c.AnswerOr(m, c.Refusal(resp, headers[sessionHeader] != ""))
	}
	if m.Method == "initialize" {
		c.mu.Lock()
		c.session = resp.Header.Get(sessionHeader)
		c.mu.Unlock()
	}
	switch {
	case m.ID == nil:
		httplink.Drain(resp)
		if m.Method == "notifications/initialized" && !modern {
			c.listenOnce.Do(c.startListening)
		}
		return nil
	case httplink.MediaType(resp) == httplink.EventStream:
		return (&reply{conn: c, request: m, resumable: !modern, release: release}).follow(ctx, resp.Body)
	default:
		return c.readAnswer(m, resp)
	}
}

func versionOf(m httplink.Message) string {
	for name, value := range m.Headers {
		if http.CanonicalHeaderKey(name) == versionHeader {
			return value
		}
	}
	return ""
}

// sessionHeaders are what every legacy request after initialize carries. A version, if given, is kept for later ones.
func (c *conn) sessionHeaders(version string) map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if version != "" {
		c.version = version
	}
	headers := map[string]string{sessionHeader: c.session, versionHeader: c.version}
	maps.DeleteFunc(headers, func(_, value string) bool { return value == "" })
	return headers
}

// endSession frees the session on the server, which may refuse.
func (c *conn) endSession(ctx context.Context) {
	headers := c.sessionHeaders("")
	if headers[sessionHeader] == "" {
		return
	}
	if resp, err := c.Do(ctx, httplink.Request{Method: http.MethodDelete, URL: c.URL, Accept: "*/*", Headers: headers}); err == nil {
		resp.Body.Close()
	}
}
