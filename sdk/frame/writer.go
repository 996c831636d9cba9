package frame

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"syscall"
)

// ErrFull means that a peer has stopped reading and its queue is at its limit.
var ErrFull = errors.New("it has stopped reading its input")

// A Writer sends bytes in order without ever blocking its callers, so that one
// stalled peer delays nobody else. It is safe for concurrent use.
type Writer struct {
	out   io.Writer
	conn  syscall.RawConn // if set, callers write what fits at once, which spares a goroutine switch
	limit int

	mu       sync.Mutex
	queue    []byte
	left     int           // the queue's length after the last attempt to write it
	draining chan struct{} // set while a goroutine is writing; closed when it is done
	err      error
	// Under load, letting other callers add to the queue first saves system calls at both ends.
	// Every so often a write tries that, and it goes on for as long as several do join in.
	writes    int
	gathering bool
}

const (
	gatherPeriod = 16
	// page is how much must be added to a stalled queue for another attempt to be worth a system call.
	page = 4 << 10
	// keep is the largest buffer that is worth holding on to.
	keep = 64 << 10
)

// NewWriter writes to out and refuses more once limit bytes are waiting.
func NewWriter(out io.Writer, limit int) *Writer {
	return &Writer{out: out, conn: descriptorOf(out), limit: limit}
}

// Write queues a copy of parts as one unit. It fails with [ErrFull], or with the error of an earlier write.
func (w *Writer) Write(parts ...[]byte) error {
	return w.append(func(queue []byte) []byte {
		for _, part := range parts {
			queue = append(queue, part...)
		}
		return queue
	})
}

// WriteLine is [Writer.Write] for a message and its line ending.
func (w *Writer) WriteLine(m Message) error {
	return w.append(func(queue []byte) []byte { return append(m.Append(queue), '\n') })
}

func (w *Writer) append(add func(queue []byte) []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	if len(w.queue) >= w.limit {
		return ErrFull
	}
	w.queue = add(w.queue)
	switch w.writes++; {
	case w.draining != nil:
		// On one thread, a caller that never pauses would keep the draining goroutine from its turn.
		if len(w.queue)-w.left > page {
			w.try()
		}
	case w.gathering || w.writes%gatherPeriod == 0:
		w.draining = make(chan struct{})
		go w.gather(w.writes)
	case !w.try():
		w.draining = make(chan struct{})
		go w.drain()
	}
	return nil
}

// try writes what fits at once, and reports whether that was all.
func (w *Writer) try() bool {
	if w.conn != nil {
		_ = w.conn.Control(func(fd uintptr) { _ = w.writeTo(fd) }) // drain meets a failure again, and reports it
	}
	return len(w.queue) == 0
}

func (w *Writer) writeTo(fd uintptr) (err error) {
	whole := w.queue
	for n := 0; len(w.queue) > 0 && err == nil; w.queue = w.queue[max(n, 0):] {
		n, err = writeNow(fd, w.queue)
	}
	if w.left = len(w.queue); w.left == 0 {
		w.queue = nil
		if w.draining == nil && cap(whole) <= keep { // while draining, whole may be the tail of a larger one
			w.queue = whole[:0]
		}
	}
	return err
}

func (w *Writer) gather(first int) {
	runtime.Gosched()
	w.mu.Lock()
	w.gathering = w.writes > first+1
	w.mu.Unlock()
	w.drain()
}

func (w *Writer) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) > 0 && w.err == nil {
		if w.conn != nil {
			w.err = w.drainDescriptor()
		} else {
			w.err = w.drainStream()
		}
	}
	close(w.draining)
	w.queue, w.draining = nil, nil
}

// drainDescriptor leaves the bytes in the queue while it waits for room, so that callers can write them too.
func (w *Writer) drainDescriptor() (err error) {
	w.mu.Unlock()
	defer w.mu.Lock()
	ended := w.conn.Write(func(fd uintptr) bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		err = w.writeTo(fd)
		return !errors.Is(err, syscall.EAGAIN)
	})
	return cmp.Or(ended, err)
}

func (w *Writer) drainStream() error {
	batch := w.queue
	w.queue = nil
	w.mu.Unlock()
	defer w.mu.Lock()
	_, err := w.out.Write(batch)
	return err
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
