package frame

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
)

// ErrFull means that a peer has stopped reading and its queue is at its limit.
var ErrFull = errors.New("it has stopped reading its input")

// A Writer sends bytes in order without ever blocking its callers, so that one
// stalled peer delays nobody else. It is safe for concurrent use.
type Writer struct {
	out   io.Writer
	try   func([]byte) int // writes what fits at once, which spares a goroutine switch
	limit int

	mu       sync.Mutex
	queue    []byte
	draining chan struct{} // set while a goroutine is writing; closed when it is done
	err      error
	// Under load, letting other callers add to the queue first saves system calls at both ends.
	// Every so often a write tries that, and it goes on for as long as others do join in.
	writes    int
	gathering bool
}

const gatherPeriod = 64

// NewWriter writes to out and refuses more once limit bytes are waiting.
func NewWriter(out io.Writer, limit int) *Writer {
	return &Writer{out: out, try: tryWriter(out), limit: limit}
}

// Write queues a copy of parts as one unit. It fails with [ErrFull], or with the error of an earlier write.
func (w *Writer) Write(parts ...[]byte) error {
	return w.Append(func(queue []byte) []byte {
		for _, part := range parts {
			queue = append(queue, part...)
		}
		return queue
	})
}

// Append is [Writer.Write] for what add builds at the end of the queue, which spares a copy.
func (w *Writer) Append(add func(queue []byte) []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	if len(w.queue) >= w.limit {
		return ErrFull
	}
	w.queue = add(w.queue)
	if w.writes++; w.draining != nil {
		return nil
	}
	if w.gathering || w.writes%gatherPeriod == 0 {
		w.draining = make(chan struct{})
		go w.gather(w.writes)
		return nil
	}
	const keep = 64 << 10 // a larger buffer is not worth holding on to
	switch n := w.try(w.queue); {
	case n < len(w.queue):
		w.queue, w.draining = w.queue[n:], make(chan struct{})
		go w.drain()
	case cap(w.queue) > keep:
		w.queue = nil
	default:
		w.queue = w.queue[:0]
	}
	return nil
}

func (w *Writer) gather(first int) {
	runtime.Gosched()
	w.mu.Lock()
	w.gathering = w.writes > first
	w.mu.Unlock()
	w.drain()
}

func (w *Writer) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) > 0 && w.err == nil {
		batch := w.queue
		w.queue = nil
		w.mu.Unlock()
		_, err := w.out.Write(batch)
		w.mu.Lock()
		w.err = err
	}
	close(w.draining)
	w.queue, w.draining = nil, nil
}

// Flush waits until what is queued has been written.
func (w *Writer) Flush(ctx context.Context) error {
	w.mu.Lock()
	draining := w.draining
	w.mu.Unlock()
	if draining != nil {
		select {
		case <-draining:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func tryNothing([]byte) int { return 0 }
