// Package httplink is what the two HTTP transports share: requests with the
// server's credentials, the order of messages, event streams and failures.
package httplink

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clawmcp/clawmcp/sdk"
	"github.com/clawmcp/clawmcp/sdk/frame"
)

const (
	// maxPosts bounds the messages on their way to a server that has stopped answering.
	maxPosts = 16384
	// closeLimit is how long closing may spend on last messages.
	closeLimit = time.Second
)

// Cancelled is the method of the notification that withdraws a request.
const Cancelled = "notifications/cancelled"

// A Message is a frame on its way to the server.
type Message struct {
	sdk.Frame
	Method string
	// ID is the raw id of a request, and nil for anything else.
	ID []byte
}

// A Link is an [sdk.Conn] that sends each message in an HTTP request of its own.
type Link struct {
	// URL is the server's, as configured.
	URL *url.URL
	// Post sends one message. Its error costs that message alone. ctx ends when a request is withdrawn.
	Post func(ctx context.Context, m Message) error
	// Goodbye, if set, is called by Close after the last message.
	Goodbye func(ctx context.Context)

	target sdk.Target
	client *http.Client
	inbox  chan arrival
	life   context.Context // its cause says why the link ended
	end    context.CancelCauseFunc
	posts  chan struct{}  // holds a place for each message on its way
	brief  sync.WaitGroup // those that get no answer, which Close waits for

	asked    atomic.Bool // the server has asked for a client certificate
	answered atomic.Bool // it has sent a response

	mu       sync.Mutex
	token    string
	closing  bool
	turn     chan struct{}                 // closed when the last notification has been taken
	requests map[string]context.CancelFunc // by raw id
}

type arrival struct {
	frame sdk.Frame
	err   error
}

// New prepares a link. It sends nothing.
func New(target sdk.Target) (*Link, error) {
	address, err := url.Parse(target.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("its url is not an http:// or https:// address")
	}
	client, err := target.HTTPClient()
	if err != nil {
		return nil, err
	}
	l := &Link{
		URL: address, target: target, client: client, token: target.Token, inbox: make(chan arrival, 4),
		posts: make(chan struct{}, maxPosts), turn: make(chan struct{}), requests: map[string]context.CancelFunc{},
	}
	close(l.turn)
	l.noticeCertificateRequests(client.Transport.(*http.Transport).TLSClientConfig)
	l.life, l.end = context.WithCancelCause(context.Background())
	return l, nil
}

// Context ends with the link.
func (l *Link) Context() context.Context { return l.life }

// End ends the link. Read gives what has been delivered, and then the cause.
func (l *Link) End(cause error) { l.end(cause) }

// Deliver hands the host a message, which came in the response to the request related, if any.
func (l *Link) Deliver(json, related []byte) {
	l.arrive(arrival{frame: sdk.Frame{JSON: json, Related: related}})
}

// Fail tells the host that a message was lost, which costs the request id, if any.
func (l *Link) Fail(id []byte, err error) {
	failure := *AsFailure(err)
	if id != nil {
		failure.ID = id
	}
	l.arrive(arrival{err: &failure})
}

func (l *Link) arrive(a arrival) {
	select {
	case l.inbox <- a:
	case <-l.life.Done():
	}
}

// Read implements [sdk.Conn].
func (l *Link) Read() (sdk.Frame, error) {
	select {
	case a := <-l.inbox:
		return a.frame, a.err
	case <-l.life.Done():
	}
	select {
	case a := <-l.inbox:
		return a.frame, a.err
	default:
		return sdk.Frame{}, context.Cause(l.life)
	}
}

// Write implements [sdk.Conn]. Messages overlap, except that none overtakes a
// notification: a server refuses calls that arrive before "initialized".
func (l *Link) Write(f sdk.Frame) error {
	parsed, _ := frame.Parse(f.JSON) // judging it is the server's business
	m := Message{Frame: f, Method: parsed.Method}
	if parsed.IsRequest() {
		m.ID = bytes.Clone(parsed.ID)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closing || l.life.Err() != nil {
		return &sdk.Failure{Reason: sdk.Unreachable, Detail: "the connection has ended"}
	}
	select {
	case l.posts <- struct{}{}:
	default:
		return &sdk.Failure{Reason: sdk.Unreachable, Detail: "too many messages are waiting for it"}
	}
	if f.Token != "" {
		l.token = f.Token
	}
	if m.ID != nil {
		ctx, withdraw := context.WithCancel(l.life)
		l.requests[string(m.ID)] = withdraw
		go l.request(ctx, l.turn, m)
		return nil
	}
	turn, taken := l.turn, make(chan struct{})
	if m.Method == Cancelled {
		l.withdraw(parsed.Params.Get("requestId"))
	} else if m.Method != "" {
		l.turn = taken
	}
	l.brief.Go(func() {
		defer close(taken)
		l.notify(turn, m)
	})
	return nil
}

// withdraw ends a request's HTTP exchange. The caller holds mu.
func (l *Link) withdraw(id []byte) {
	if cancel := l.requests[string(id)]; cancel != nil {
		cancel()
		delete(l.requests, string(id))
	}
}

func (l *Link) request(ctx context.Context, turn <-chan struct{}, m Message) {
	<-turn
	if err := l.Post(ctx, m); err != nil && ctx.Err() == nil {
		l.Fail(m.ID, err)
	}
	<-l.posts
	l.mu.Lock()
	defer l.mu.Unlock()
	l.withdraw(m.ID)
}

// notify sends a message that gets no answer. No caller is timing it, so the connect timeout does.
func (l *Link) notify(turn <-chan struct{}, m Message) {
	<-turn
	ctx := l.life
	if l.target.ConnectTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, l.target.ConnectTimeout)
		defer cancel()
	}
	if err := l.Post(ctx, m); err != nil {
		l.Fail(nil, err)
	}
	<-l.posts
}

// Close implements [sdk.Conn].
func (l *Link) Close() error {
	l.mu.Lock()
	again := l.closing
	l.closing = true
	l.mu.Unlock()
	if again {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	closed := errors.New("the connection was closed")
	impatient := time.AfterFunc(closeLimit/2, func() { l.end(closed) })
	l.brief.Wait()
	impatient.Stop()
	l.end(closed)
	if l.Goodbye != nil {
		l.Goodbye(ctx)
	}
	l.client.CloseIdleConnections()
	return nil
}
