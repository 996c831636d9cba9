package sdk

import (
	"context"
	"errors"
	"io"
	"os"
)

// A lifeline is the plugin's stdin, whose EOF means "stop". Windows cannot
// send pipes over it, so no ticket is issued and frames use the gRPC stream.
type lifeline struct{}

func holdLifeline() *lifeline { return &lifeline{} }

func (*lifeline) wait() { _, _ = io.Copy(io.Discard, os.Stdin) }

func (*lifeline) give(uint64, pipes) error { return errors.ErrUnsupported }

// A hostLine is the host's end of a lifeline.
type hostLine struct{ pipe *os.File }

func newLifeline(bool) (*hostLine, *os.File, error) {
	stdin, pipe, err := os.Pipe()
	return &hostLine{pipe}, stdin, err
}

func (l *hostLine) close() { l.pipe.Close() }

func (*hostLine) newTicket() uint64 { return 0 }

func (*hostLine) take(context.Context, uint64) (pipes, error) { return pipes{}, errors.ErrUnsupported }

func (*hostLine) forget(uint64) {}

func socketParent() string { return os.TempDir() }
