package gateway

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
)

const (
	leastPause = 100 * time.Millisecond
	mostPause  = 10 * time.Second
	// A connection that lasted this long starts the pauses afresh.
	steady = time.Second
	// A call that was cut is repeated for this long.
	retryWindow = 20 * time.Second
	// The Gateway forgets an idempotency key after five minutes.
	keyLife = 4 * time.Minute
)

// ErrUncertain means that a call which must not run twice got no answer, and could not safely be repeated.
var ErrUncertain = errors.New("it may or may not have taken effect")

// A Link keeps a connection to a Gateway for as long as [Link.Run] runs. It is safe for concurrent use.
type Link struct {
	dialer Dialer
	log    hclog.Logger
	hurry  chan struct{} // cuts a pause short

	mu      sync.Mutex // guards the rest
	state   linkState
	changed chan struct{} // closed and replaced with each new state
}

type linkState struct {
	conn *Conn // nil while down
	err  error // why it is down
	// settled is set while no attempt to connect is to be had.
	settled bool
}

// NewLink prepares a link. It connects to nothing.
func NewLink(dialer Dialer, log hclog.Logger) *Link {
	return &Link{dialer: dialer, log: log, hurry: make(chan struct{}, 1), changed: make(chan struct{})}
}

// A Session uses a connection until that ends. Calls through the link wait until it has called ready.
type Session func(ctx context.Context, conn *Conn, ready func()) error

// Run connects, and connects again, until ctx ends or the Gateway refuses for good.
func (l *Link) Run(ctx context.Context, session Session) error {
	pause, everUp, logged := leastPause, false, ""
	for {
		began := time.Now()
		up, err := l.connect(ctx, session)
		if ctx.Err() != nil {
			l.set(linkState{err: errors.New("the bridge is stopping"), settled: true})
			return nil
		}
		everUp = everUp || up
		if errors.Is(err, ErrRefused) && (!everUp || !errors.Is(err, errCertificate)) {
			l.set(linkState{err: err, settled: true})
			return err
		}
		if up || err.Error() != logged {
			logged = err.Error()
			l.log.Warn(logged + " (will keep trying)")
		}
		if up && time.Since(began) > steady {
			pause = leastPause
		}
		l.rest(ctx, err, pause)
		pause = min(2*pause, mostPause)
	}
}

func (l *Link) connect(ctx context.Context, session Session) (up bool, err error) {
	conn, err := l.dialer.Dial(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	err = session(ctx, conn, func() {
		l.log.Debug("connected to the Gateway", "address", l.dialer.Endpoint.String(), "version", conn.Hello.Version, "scopes", conn.Hello.Scopes)
		up = true
		l.set(linkState{conn: conn})
	})
	return up, err
}

// rest waits before the next attempt: as long as the Gateway asked, then for pause or until a call wants the link.
func (l *Link) rest(ctx context.Context, cause error, pause time.Duration) {
	if rejection, ok := errors.AsType[*Error](cause); ok && rejection.RetryAfter > 0 {
		l.set(linkState{err: cause, settled: true})
		sleep(ctx, min(rejection.RetryAfter, time.Hour), nil)
	}
	l.set(linkState{err: cause})
	sleep(ctx, leastPause/2, nil)
	sleep(ctx, pause/2+rand.N(pause/2), l.hurry)
}

func sleep(ctx context.Context, duration time.Duration, wake <-chan struct{}) {
	select {
	case <-time.After(duration):
	case <-wake:
	case <-ctx.Done():
	}
}

func (l *Link) set(state linkState) {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-l.hurry: // whoever asked gets this outcome
	default:
	}
	l.state = state
	close(l.changed)
	l.changed = make(chan struct{})
}

// Err says why the link is down. It is nil while it is up, and until the first attempt has ended.
func (l *Link) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state.err
}

// Conn is the connection. While the link is down it makes one attempt at once, and reports how that went.
func (l *Link) Conn(ctx context.Context) (*Conn, error) {
	for waits := 0; ; waits++ {
		l.mu.Lock()
		state, changed := l.state, l.changed
		switch {
		case state.conn != nil && !isClosed(state.conn.Done()):
			l.mu.Unlock()
			return state.conn, nil
		// News of a cut may come before the attempt that we asked for.
		case state.settled || state.err != nil && (waits > 1 || waits > 0 && !errors.Is(state.err, ErrCut)):
			l.mu.Unlock()
			return nil, state.err
		}
		select {
		case l.hurry <- struct{}{}:
		default:
		}
		l.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// Call runs a method that is safe to repeat, and repeats it if the connection is cut.
func (l *Link) Call(ctx context.Context, method string, params Params) ([]byte, error) {
	conn, err := l.Conn(ctx)
	if err != nil {
		return nil, err
	}
	return l.persist(ctx, conn, func(conn *Conn) ([]byte, error) { return conn.Call(ctx, method, params) })
}

// CallOnce runs a method whose params hold an idempotencyKey. It is repeated after a cut only if the
// Gateway has not restarted, and so still knows the key. With no answer to go by it fails with [ErrUncertain].
func (l *Link) CallOnce(ctx context.Context, method string, params Params) ([]byte, error) {
	first, err := l.Conn(ctx)
	if err != nil {
		return nil, err
	}
	began := time.Now().Round(0) // by the wall clock, which runs on while a laptop sleeps
	result, err := l.persist(ctx, first, func(conn *Conn) ([]byte, error) {
		if !conn.Hello.sameRun(first.Hello) {
			return nil, errors.New("the Gateway restarted during the call")
		}
		if time.Since(began) > keyLife {
			return nil, errors.New("the connection was lost for too long")
		}
		return conn.Call(ctx, method, params)
	})
	if _, answered := errors.AsType[*Error](err); err != nil && !answered {
		err = fmt.Errorf("%w, so %w", err, ErrUncertain)
	}
	return result, err
}

// persist runs try on conn, and for a while on each new connection until one is not cut.
func (l *Link) persist(ctx context.Context, conn *Conn, try func(*Conn) ([]byte, error)) ([]byte, error) {
	result, err := try(conn)
	window, cancel := context.WithTimeout(ctx, retryWindow)
	defer cancel()
	for errors.Is(err, ErrCut) && window.Err() == nil {
		if conn, down := l.Conn(window); down == nil {
			result, err = try(conn)
		} else {
			sleep(window, 5*leastPause, nil)
		}
	}
	return result, err
}
