package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/clawmcp/clawmcp/sdk"
	"github.com/clawmcp/clawmcp/sdk/plugintest"
)

func TestContract(t *testing.T) {
	plugintest.Transport(t, plugintest.Build(t, "."), listen)
}

func listen(t *testing.T, accept func(plugintest.Peer)) sdk.Target {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if socket, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			accept(peer{socket})
		}
	}))
	t.Cleanup(server.Close)
	return sdk.Target{URL: strings.Replace(server.URL, "http", "ws", 1)}
}

type peer struct{ *websocket.Conn }

func (p peer) Read() ([]byte, error) {
	_, message, err := p.ReadMessage()
	return message, err
}

func (p peer) Write(message []byte) error { return p.WriteMessage(websocket.TextMessage, message) }
