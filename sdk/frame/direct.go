package frame

import (
	"io"
	"runtime"
	"syscall"
	"time"
)

// descriptorOf is nil unless stream is a descriptor that never blocks.
func descriptorOf(stream any) syscall.RawConn {
	file, ok := stream.(interface {
		syscall.Conn
		SetWriteDeadline(time.Time) error
	})
	// Only such a descriptor takes a deadline; on Windows, even then a plain call can block.
	if !ok || runtime.GOOS == "windows" || file.SetWriteDeadline(time.Time{}) != nil {
		return nil
	}
	conn, _ := file.SyscallConn()
	return conn
}

// Direct reads what r would, and sooner where r is a pipe or a socket that is idle between messages.
// It is for one goroutine at a time.
func Direct(r io.Reader) io.Reader {
	d := &direct{Reader: r, conn: descriptorOf(r)}
	if d.conn == nil {
		return r
	}
	d.attempt = func(fd uintptr) bool {
		if d.n, d.err = readNow(fd, d.buffer); d.err == syscall.EAGAIN { //nolint:errorlint // an errno
			d.streak = 0
			return false
		}
		return true
	}
	return d
}

type direct struct {
	io.Reader
	conn    syscall.RawConn
	attempt func(fd uintptr) (done bool)
	buffer  []byte
	n       int
	err     error
	streak  int // of reads that did not wait
}

func (d *direct) Read(p []byte) (int, error) {
	// A reader that never waits needs the runtime's monitor awake, to give other goroutines their turn.
	if d.streak++; d.streak > 4 {
		d.streak = 0
		return d.Reader.Read(p)
	}
	d.buffer = p
	ended := d.conn.Read(d.attempt)
	d.buffer = nil
	switch {
	case ended != nil || d.n == 0 && d.err == nil:
		return d.Reader.Read(p) // which reports a deadline, a close or the end in its own way
	case d.err != nil:
		return 0, d.err
	}
	return d.n, nil
}
