package transports

import (
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/sdk"
	"github.com/clawmcp/clawmcp/sdk/frame"
	"github.com/clawmcp/clawmcp/sdk/plugintest"
)

func TestBuiltInsPassTheAuthorsKit(t *testing.T) {
	t.Parallel()
	for name, listen := range map[string]plugintest.Listen{"stdio": listenStdio, "sse": listenSSE, "streamable-http": listenStreamable} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plugintest.Transport(t, builtIn(t, name), listen)
		})
	}
}

func listenStdio(t *testing.T, accept func(plugintest.Peer)) sdk.Target {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			accept(plugintest.Lines(conn))
		}
	}()
	self, err := os.Executable()
	require.NoError(t, err)
	return sdk.Target{Command: self, Args: []string{"relay", listener.Addr().String()}}
}

// An httpPeer is one session of an HTTP server.
type httpPeer struct {
	in     chan []byte
	closed chan struct{}
	once   sync.Once

	mu      sync.Mutex
	streams map[string]chan []byte // by the id of the request that opened each; the SSE transport has one, under ""
}

func newHTTPPeer() *httpPeer {
	return &httpPeer{in: make(chan []byte, 100), closed: make(chan struct{}), streams: map[string]chan []byte{}}
}

func (p *httpPeer) Read() ([]byte, error) {
	select {
	case message := <-p.in:
		return message, nil
	case <-p.closed:
		return nil, io.EOF
	}
}

func (p *httpPeer) Write(message []byte) error {
	m, err := frame.Parse(message)
	p.mu.Lock()
	defer p.mu.Unlock()
	if stream := p.streams[string(m.ID)]; stream != nil && m.IsResponse() {
		stream <- message
		close(stream)
		delete(p.streams, string(m.ID))
		return err
	}
	for _, stream := range p.streams {
		stream <- message
		return err
	}
	return io.ErrClosedPipe
}

func (p *httpPeer) Close() error {
	p.once.Do(func() { close(p.closed) })
	return nil
}

func (p *httpPeer) openStream(id []byte) <-chan []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.streams[string(id)] = make(chan []byte, 100)
	return p.streams[string(id)]
}

func (p *httpPeer) play(stream <-chan []byte, w http.ResponseWriter, r *http.Request) {
	for {
		select {
		case message, open := <-stream:
			if !open {
				return
			}
			emit(w, "event: message\r\ndata: %s\r\n\r\n", message)
		case <-p.closed:
			return
		case <-r.Context().Done():
			return
		}
	}
}

func listenSSE(t *testing.T, accept func(plugintest.Peer)) sdk.Target {
	var sessions sync.Map
	return sdk.Target{URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		if known, ok := sessions.Load(r.URL.RawQuery); ok {
			body, _ := io.ReadAll(r.Body)
			known.(*httpPeer).in <- body
			w.WriteHeader(http.StatusAccepted)
			return
		}
		peer, id := newHTTPPeer(), rand.Text()
		defer peer.Close()
		stream := peer.openStream(nil)
		sessions.Store(id, peer)
		accept(peer)
		emit(w, "event: endpoint\ndata: messages?%s\n\n", id)
		peer.play(stream, w, r)
	}).URL}
}

func listenStreamable(t *testing.T, accept func(plugintest.Peer)) sdk.Target {
	var sessions sync.Map
	return sdk.Target{URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get("Mcp-Session-Id")
		if id == "" {
			id = rand.Text()
			w.Header().Set("Mcp-Session-Id", id)
		}
		known, old := sessions.LoadOrStore(id, newHTTPPeer())
		peer := known.(*httpPeer)
		if !old {
			accept(peer)
		}
		body, _ := io.ReadAll(r.Body)
		switch m, _ := frame.Parse(body); {
		case r.Method == http.MethodDelete:
			peer.Close()
		case r.Method == http.MethodGet:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case m.IsRequest():
			stream := peer.openStream(m.ID)
			peer.in <- body
			emit(w, ": open\n\n")
			peer.play(stream, w, r)
		default:
			peer.in <- body
			w.WriteHeader(http.StatusAccepted)
		}
	}).URL}
}
