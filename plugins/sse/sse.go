// Package sse is the HTTP+SSE transport of MCP 2024-11-05: one event stream
// from the server, whose first event names the address to post messages to.
package sse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/clawmcp/clawmcp/plugins/internal/httplink"
	"github.com/clawmcp/clawmcp/sdk"
)

const otherTransport = `if it speaks Streamable HTTP, set "transport": "streamable-http"`

// Transport reaches servers over HTTP+SSE.
type Transport struct{}

// Connect implements [sdk.Transport].
func (Transport) Connect(ctx context.Context, target sdk.Target, stderr io.Writer) (sdk.Conn, error) {
	link, err := httplink.New(target)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { link.End(context.Cause(ctx)) })()
	endpoint, err := open(link, stderr)
	if err != nil {
		link.Close()
		return nil, err
	}
	link.Post = func(ctx context.Context, m httplink.Message) error { return post(ctx, link, endpoint, m) }
	return link, nil
}

// open starts the event stream and waits for it to name the endpoint.
func open(link *httplink.Link, stderr io.Writer) (*url.URL, error) {
	resp, err := link.Do(link.Context(), httplink.Request{Method: http.MethodGet, URL: link.URL, Accept: httplink.EventStream})
	if err != nil {
		return nil, err
	}
	if !httplink.Succeeded(resp) || httplink.MediaType(resp) != httplink.EventStream {
		defer resp.Body.Close()
		return nil, link.Refusal(resp, false)
	}
	named := make(chan string, 1)
	go listen(link, resp.Body, named)
	// The host owns the timeout, and shows the log with it.
	hint := time.AfterFunc(250*time.Millisecond, func() {
		fmt.Fprintln(stderr, "clawmcp: waiting for the stream to name its endpoint;", otherTransport)
	})
	defer hint.Stop()
	select {
	case reference := <-named:
		return resolve(resp.Request.URL, reference)
	case <-link.Context().Done():
		return nil, fmt.Errorf("%w before naming its endpoint; %s", context.Cause(link.Context()), otherTransport)
	}
}

func resolve(stream *url.URL, reference string) (*url.URL, error) {
	endpoint, err := stream.Parse(reference)
	if err != nil {
		return nil, errors.New("its endpoint event does not hold a URL")
	}
	if !sdk.SameOrigin(endpoint, stream) {
		return nil, fmt.Errorf("it asks for messages at another origin, %s://%s; if that is the same server, use that origin in its url", endpoint.Scheme, endpoint.Host)
	}
	endpoint.User = stream.User
	return endpoint, nil
}

// listen follows the stream. The session lives and dies with it, so there is nothing to resume.
func listen(link *httplink.Link, body io.ReadCloser, named chan<- string) {
	defer body.Close()
	err := new(httplink.Cursor).Follow(body, func(event httplink.Event) {
		switch {
		case named != nil && event.Name == "endpoint":
			named <- string(event.Data)
			named = nil
		case named != nil || event.Name != "message":
		case event.Err != nil:
			link.Fail(nil, event.Err)
		default:
			link.Deliver(event.Data, nil)
		}
	})
	if errors.Is(err, io.EOF) {
		link.End(errors.New("it closed its event stream"))
	} else {
		link.End(fmt.Errorf("its event stream broke (%w)", err))
	}
}

func post(ctx context.Context, link *httplink.Link, endpoint *url.URL, m httplink.Message) error {
	resp, err := link.Do(ctx, httplink.Request{
		Method: http.MethodPost, URL: endpoint, Accept: httplink.JSON + ", " + httplink.EventStream, Headers: m.Headers, Body: m.JSON,
	})
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if !httplink.Succeeded(resp) {
		return link.AnswerOr(m, link.Refusal(resp, true))
	}
	httplink.Drain(resp)
	return nil
}
