//go:build unix

package frame

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Unblock prepares an inherited pipe or socket for a [Writer], which can then write to it with no goroutine
// between, or for a [Reader], which then holds no thread while it waits. Stream is io.Writer or io.Reader.
// The mode belongs to all who share the pipe, so it is left alone if it is also one of others, and restore puts it back.
func Unblock[Stream any](stream Stream, others ...any) (_ Stream, restore func()) {
	file, ok := any(stream).(*os.File)
	if !ok || file.SetWriteDeadline(time.Time{}) == nil || !isOwnPipe(file, others) {
		return stream, func() {}
	}
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return stream, func() {}
	}
	_ = unix.SetNonblock(fd, true) // else it blocks, as it did
	unblocked := os.NewFile(uintptr(fd), file.Name())
	return any(unblocked).(Stream), func() {
		unblocked.Close() // first, as that ends a write that is stuck
		_ = unix.SetNonblock(int(file.Fd()), false)
	}
}

func isOwnPipe(file *os.File, others []any) bool {
	info, err := file.Stat()
	if err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return false
	}
	for _, other := range others {
		if other, ok := other.(*os.File); ok {
			if its, err := other.Stat(); err == nil && os.SameFile(info, its) {
				return false
			}
		}
	}
	return true
}
