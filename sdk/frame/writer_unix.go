//go:build unix

package frame

import (
	"io"
	"syscall"
	"time"
)

// tryWriter gives a single non-blocking write to out, if out is such a descriptor.
func tryWriter(out io.Writer) func([]byte) int {
	file, ok := out.(interface {
		syscall.Conn
		SetWriteDeadline(time.Time) error
	})
	// Only a non-blocking descriptor takes a deadline.
	if !ok || file.SetWriteDeadline(time.Time{}) != nil {
		return tryNothing
	}
	conn, err := file.SyscallConn()
	if err != nil {
		return tryNothing
	}
	var data []byte
	var written int
	write := func(fd uintptr) bool {
		written, _ = syscall.Write(int(fd), data)
		return true
	}
	return func(p []byte) int {
		data, written = p, 0
		_ = conn.Write(write) // what fails here is queued, and that write reports the error
		data = nil
		return max(written, 0)
	}
}
