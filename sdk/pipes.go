package sdk

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/clawmcp/clawmcp/sdk/frame"
)

const (
	// queueLimit is how much may wait for a server that has stopped reading.
	queueLimit = MaxFrame
	// flushLimit is how long closing waits for what is queued to be taken.
	flushLimit = 250 * time.Millisecond
)

// pipes are one side's ends of a two-way channel.
type pipes struct{ w, r *os.File }

// newPipes returns both sides of a channel.
func newPipes() (near, far pipes, err error) {
	if far.r, near.w, err = os.Pipe(); err == nil {
		near.r, far.w, err = os.Pipe()
	}
	if err != nil {
		near.close()
		far.close()
	}
	return near, far, err
}

func (p pipes) close() {
	p.w.Close()
	p.r.Close()
}

// linesFrom reads a frame from each line of a server's stdout.
func linesFrom(stdout *os.File) func() (Frame, error) {
	lines := frame.NewReader(draining(stdout), MaxFrame)
	return func() (Frame, error) {
		line, err := lines.Next()
		if failure, ok := costsOne(err); ok {
			err = failure
		}
		return Frame{JSON: line}, err
	}
}

func writeLine(out *frame.Writer, f Frame) error {
	frame.OneLine(f.JSON)
	return out.Write(f.JSON, []byte{'\n'})
}

// draining reads a pipe whose writer may have been handed to a process outside
// the tree, such as a daemon. After [finishDraining], silence counts as its end.
func draining(pipe *os.File) io.Reader { return drainer{pipe, frame.Direct(pipe)} }

func finishDraining(pipes ...*os.File) {
	for _, pipe := range pipes {
		_ = pipe.SetReadDeadline(time.Now())
	}
}

type drainer struct {
	pipe *os.File
	in   io.Reader
}

func (d drainer) Read(p []byte) (int, error) {
	n, err := d.in.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_ = d.pipe.SetReadDeadline(time.Now().Add(250 * time.Millisecond))
		if n, err = d.pipe.Read(p); err != nil {
			err = io.EOF
		}
	}
	return n, err
}

// closedWithin waits a limited time for done to be closed.
func closedWithin(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
