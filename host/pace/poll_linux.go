package pace

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// newPoll's poll waits on a descriptor of its own, which it makes ready each time.
// A loop on runtime.Gosched would not do: the scheduler looks only when no goroutine can run.
func newPoll() poll {
	fd, err := unix.Eventfd(0, unix.EFD_NONBLOCK|unix.EFD_CLOEXEC)
	if err != nil {
		return nil
	}
	counter, err := os.NewFile(uintptr(fd), "vigil").SyscallConn()
	if err != nil {
		return nil
	}
	one := []byte{1, 0, 0, 0, 0, 0, 0, 0}
	return func(while func(yielded time.Duration) bool) {
		_ = counter.Read(func(fd uintptr) (done bool) { // the file is never closed
			began := time.Now()
			unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) // the awaited process may want this core
			if !while(time.Since(began)) {
				return true
			}
			_, err := unix.Write(int(fd), one)
			return err != nil
		})
	}
}
