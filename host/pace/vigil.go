package pace

import (
	"runtime"
	"sync"
	"time"
)

const (
	// brisk is the longest wait that is worth staying awake for.
	brisk = 100 * time.Microsecond
	// Losing the core for timeSlice means that the machine is busy, and then a process that sleeps is served sooner.
	timeSlice = time.Millisecond
	// alone is how long requests must have come one at a time.
	alone = 10 * time.Millisecond
)

// A Side is one of the two that a proxy waits for in turn.
type Side int

// The sides.
const (
	Client Side = iota
	Server
)

// A poll keeps Go's scheduler looking at every descriptor without sleeping.
// At each turn it lets other processes have the core, and says how long they did.
type poll func(while func(yielded time.Duration) bool)

// A Vigil keeps the process awake while it waits for a side that was brisk the last time.
// Against a quick server, falling asleep and being woken is half of a call's time, and no less work than polling.
// It acts only for one caller at a time, on [OneThread]: a crowd keeps the process awake by itself.
type Vigil struct {
	poll poll

	mu       sync.Mutex
	awaited  Side
	since    time.Time
	rest     time.Time // until when it does nothing
	wasBrisk [2]bool   // by side
	polling  bool
}

// NewVigil is nil, and does nothing, if GOMAXPROCS is set or there is no second core for the awaited side.
func NewVigil() *Vigil {
	if userSetThreads() || runtime.NumCPU() == 1 {
		return nil
	}
	if poll := newPoll(); poll != nil {
		return &Vigil{poll: poll}
	}
	return nil
}

// Await notes that the next message should come from side.
func (v *Vigil) Await(side Side) {
	if v == nil {
		return
	}
	now := time.Now()
	v.mu.Lock()
	defer v.mu.Unlock()
	if side == v.awaited { // requests overlap
		v.restFor(alone)
	}
	v.wasBrisk[v.awaited] = now.Sub(v.since) < brisk && now.After(v.rest)
	v.awaited, v.since = side, now
	if v.wasBrisk[side] && !v.polling && runtime.GOMAXPROCS(0) == 1 {
		v.polling = true
		go v.poll(v.hopeful)
	}
}

func (v *Vigil) hopeful(yielded time.Duration) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if yielded > timeSlice {
		v.restFor(min(100*yielded, time.Second))
	}
	v.polling = v.wasBrisk[v.awaited] && time.Since(v.since) < brisk
	return v.polling
}

func (v *Vigil) restFor(period time.Duration) {
	if until := time.Now().Add(period); until.After(v.rest) {
		v.rest, v.wasBrisk = until, [2]bool{}
	}
}
