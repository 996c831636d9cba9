//go:build unix

package frame

import (
	"bytes"
	"io"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newPipe(t *testing.T) (r, w *os.File) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() {
		r.Close()
		w.Close()
	})
	return r, w
}

func TestDirectEndsAsItsFileDoes(t *testing.T) {
	for want, end := range map[error]func(r, w *os.File) error{
		io.EOF:                 func(_, w *os.File) error { return w.Close() },
		os.ErrClosed:           func(r, _ *os.File) error { return r.Close() },
		os.ErrDeadlineExceeded: func(r, _ *os.File) error { return r.SetReadDeadline(time.Now()) },
	} {
		r, w := newPipe(t)
		in, buffer := Direct(r), make([]byte, 8)
		_, err := w.WriteString("text")
		require.NoError(t, err)
		n, err := in.Read(buffer)
		require.NoError(t, err)
		assert.Equal(t, "text", string(buffer[:n]))

		time.AfterFunc(time.Millisecond, func() { _ = end(r, w) })
		_, err = in.Read(buffer)
		assert.ErrorIs(t, err, want)
	}
}

func TestAWriterReportsThatItsReaderHasGone(t *testing.T) {
	r, w := newPipe(t)
	out := NewWriter(w, 8<<20)
	require.NoError(t, out.Write(make([]byte, 4<<20))) // more than any pipe holds
	r.Close()
	assert.ErrorIs(t, out.Flush(t.Context()), syscall.EPIPE)
	assert.ErrorIs(t, out.Write([]byte("more")), syscall.EPIPE)
}

func TestACallerThatNeverPausesDoesNotOutrunAReaderThatKeepsUp(t *testing.T) {
	runtime.GOMAXPROCS(1)
	defer runtime.SetDefaultGOMAXPROCS()
	r, w := newPipe(t)
	out, line, buffer := NewWriter(w, 2<<20), bytes.Repeat([]byte("x"), 1<<10), make([]byte, 1<<20)
	require.NoError(t, out.Write(make([]byte, 1<<20+1))) // more than the pipe holds
	// This goroutine is the reader too, so it never waits, and no other runs.
	for in := descriptorOf(r); out.writes < 10_000; {
		require.NoError(t, out.Write(line))
		_ = in.Control(func(fd uintptr) { _, _ = readNow(fd, buffer) })
	}
}
