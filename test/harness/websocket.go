package harness

import (
	"bufio"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/gorilla/websocket"
)

// WebSocket puts a stdio server behind a WebSocket that wants this Authorization header, and returns its URL.
func (h *Home) WebSocket(authorization, command string, args ...string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != authorization {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		socket, err := (&websocket.Upgrader{Subprotocols: []string{"mcp"}}).Upgrade(w, r, nil)
		if err != nil {
			return
		}
		defer socket.Close()
		cmd := h.Program(command, args...)
		stdin, _ := cmd.StdinPipe()
		stdout, _ := cmd.StdoutPipe()
		if cmd.Start() != nil {
			return
		}
		go func() {
			defer stdin.Close()
			for _, message, err := socket.ReadMessage(); err == nil; _, message, err = socket.ReadMessage() {
				_, _ = stdin.Write(append(message, '\n'))
			}
		}()
		lines := bufio.NewReader(stdout)
		for line, err := lines.ReadBytes('\n'); err == nil; line, err = lines.ReadBytes('\n') {
			_ = socket.WriteMessage(websocket.TextMessage, line)
		}
		_ = cmd.Wait()
	}))
	h.t.Cleanup(server.Close)
	return strings.Replace(server.URL, "http", "ws", 1)
}
