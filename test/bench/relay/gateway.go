package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/gorilla/websocket"
)

// relayGateway connects to a Gateway and copies each of its frames to stdout, unread.
func relayGateway(url, tokenFile string) error {
	token, err := os.ReadFile(tokenFile)
	if err != nil {
		return err
	}
	conn, _, err := (&websocket.Dialer{ReadBufferSize: 64 << 10}).Dial(url, nil) //nolint:bodyclose // the library owns it
	if err != nil {
		return err
	}
	connect := fmt.Appendf(nil, `{"type":"req","id":"1","method":"connect","params":{"minProtocol":4,"maxProtocol":4,"role":"operator",`+
		`"client":{"id":"cli","mode":"cli","version":"1","platform":"linux"},"scopes":["operator.read"],"auth":{"token":%q}}}`, strings.TrimSpace(string(token)))
	var line bytes.Buffer
	for first := true; err == nil; first = false {
		var frame io.Reader
		if _, frame, err = conn.NextReader(); err != nil {
			break
		}
		line.Reset()
		_, _ = line.ReadFrom(frame) // the next read reports a failure
		line.WriteByte('\n')
		if _, err = os.Stdout.Write(line.Bytes()); first {
			err = conn.WriteMessage(websocket.TextMessage, connect)
		}
	}
	return err
}
