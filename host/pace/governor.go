package pace

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// crowd is how many requests at once are worth more than one thread.
	crowd = 3
	calm  = time.Second
)

// A Governor keeps the process on [OneThread] except while requests come in crowds.
type Governor struct {
	requests atomic.Int32
	crowded  atomic.Bool // in this period

	mu   sync.Mutex
	wide bool
}

// NewGovernor starts on one thread. It is nil, and does nothing, if GOMAXPROCS is set.
func NewGovernor() *Governor {
	if userSetThreads() {
		return nil
	}
	OneThread()
	return new(Governor)
}

// Begin notes that a request has come.
func (g *Governor) Begin() {
	if g == nil || g.requests.Add(1) < crowd || g.crowded.Swap(true) {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.wide {
		g.wide = true
		runtime.SetDefaultGOMAXPROCS()
		time.AfterFunc(calm, g.review)
	}
}

// End notes that a request has been answered.
func (g *Governor) End() {
	if g != nil {
		g.requests.Add(-1)
	}
}

func (g *Governor) review() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.wide = g.crowded.Swap(false); g.wide {
		time.AfterFunc(calm, g.review)
	} else {
		OneThread()
	}
}
