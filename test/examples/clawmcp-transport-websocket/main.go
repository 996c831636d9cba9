// Command clawmcp-transport-websocket is an example transport plugin. It
// reaches MCP servers that take one JSON-RPC message in each WebSocket message.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gorilla/websocket"

	"github.com/clawmcp/clawmcp/sdk"
)

func main() {
	sdk.Serve(sdk.Plugin{Version: "1.0.0", Transport: transport{}})
}

type transport struct{}

func (transport) Connect(ctx context.Context, target sdk.Target, _ io.Writer) (sdk.Conn, error) {
	tlsConfig, err := target.TLSConfig()
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	for name, value := range target.Headers {
		header.Set(name, value)
	}
	if target.Token != "" {
		header.Set("Authorization", "Bearer "+target.Token)
	}
	dialer := websocket.Dialer{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig,
		HandshakeTimeout: target.ConnectTimeout, Subprotocols: []string{"mcp"},
	}
	socket, resp, err := dialer.DialContext(ctx, target.URL, header)
	if errors.Is(err, websocket.ErrBadHandshake) {
		return nil, refusal(resp)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot connect: %w", err)
	}
	socket.SetReadLimit(sdk.MaxFrame)
	return conn{socket}, nil
}

// refusal tells the host whether logging in would help.
func refusal(resp *http.Response) *sdk.Failure {
	failure := &sdk.Failure{Reason: sdk.Rejected, Status: resp.StatusCode, Detail: "it refused the WebSocket"}
	if resp.StatusCode == http.StatusUnauthorized {
		failure.Reason, failure.Challenge = sdk.Unauthorized, resp.Header.Get("WWW-Authenticate")
	}
	return failure
}

type conn struct{ socket *websocket.Conn }

func (c conn) Read() (sdk.Frame, error) {
	_, message, err := c.socket.ReadMessage()
	return sdk.Frame{JSON: message}, err
}

func (c conn) Write(f sdk.Frame) error { return c.socket.WriteMessage(websocket.TextMessage, f.JSON) }

func (c conn) Close() error {
	goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")
	_ = c.socket.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(250*time.Millisecond))
	return c.socket.Close()
}
