package harness

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/gorilla/websocket"
)

// A Relay stands on loopback between a client and a Gateway, and can cut, watch and add to their link.
// Set the exported fields, then call Start.
type Relay struct {
	// TLS makes it a reverse proxy for a client that the Gateway takes to be remote.
	TLS bool
	// Pass is shown each frame. If it returns false, the frame is lost and the link is cut.
	Pass func(fromGateway bool, frame []byte) bool

	URL         string
	Fingerprint string

	mu      sync.Mutex // guards the rest, and writes to clients
	clients map[*websocket.Conn]bool
	down    bool
}

// Start listens until the test ends.
func (r *Relay) Start(t testing.TB, gatewayURL string) *Relay {
	r.clients = map[*websocket.Conn]bool{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { r.serve(w, request, gatewayURL) }))
	if r.TLS {
		server.Config.ErrorLog = log.New(io.Discard, "", 0) // a refused certificate is no news
		server.StartTLS()
		r.Fingerprint = fmt.Sprintf("%x", sha256.Sum256(server.Certificate().Raw))
	} else {
		server.Start()
	}
	t.Cleanup(func() {
		r.Cut()
		server.Close()
	})
	r.URL = "ws" + strings.TrimPrefix(server.URL, "http")
	return r
}

func (r *Relay) serve(w http.ResponseWriter, request *http.Request, gatewayURL string) {
	header, dialer := http.Header{}, new(websocket.Dialer)
	if r.TLS {
		dialer.NetDial = (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}).Dial // the rig's trusted proxy
		header.Set("X-Forwarded-For", "192.0.2.7")                                               // an address kept for documentation; only ever a header's text
	}
	gateway, _, err := dialer.Dial(gatewayURL, header) //nolint:bodyclose // gorilla has closed it
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer gateway.Close()
	client := r.admit(w, request)
	if client == nil {
		return
	}
	go r.pump(gateway, true, func(frame []byte) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		return client.WriteMessage(websocket.TextMessage, frame)
	}, client)
	r.pump(client, false, func(frame []byte) error { return gateway.WriteMessage(websocket.TextMessage, frame) }, gateway)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.clients, client)
}

func (r *Relay) admit(w http.ResponseWriter, request *http.Request) *websocket.Conn {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.down {
		http.Error(w, "the link is cut", http.StatusBadGateway)
		return nil
	}
	client, err := (&websocket.Upgrader{WriteBufferSize: 64 << 10}).Upgrade(w, request, nil)
	if err == nil {
		r.clients[client] = true
	}
	return client
}

func (r *Relay) pump(from *websocket.Conn, fromGateway bool, write func([]byte) error, to *websocket.Conn) {
	defer from.Close()
	defer to.Close()
	for {
		_, frame, err := from.ReadMessage()
		if err != nil || r.Pass != nil && !r.Pass(fromGateway, frame) || write(frame) != nil {
			return
		}
	}
}

// Cut drops every connection, with no goodbye, and takes none until Mend.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = true
	for client := range r.clients {
		client.Close()
	}
}

// Mend takes connections again.
func (r *Relay) Mend() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = false
}

// Inject sends a frame to each client, as if from the Gateway.
func (r *Relay) Inject(frame []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for client := range r.clients {
		_ = client.WriteMessage(websocket.TextMessage, frame) // its pumps see the failure too
	}
}
