package frame

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

func readNow(fd uintptr, p []byte) (int, error)  { return now(unix.SYS_PREADV2, unix.Read, fd, p) }
func writeNow(fd uintptr, p []byte) (int, error) { return now(unix.SYS_PWRITEV2, unix.Write, fd, p) }

// now makes a system call without telling the runtime, which in an idle process would first wake its monitor thread:
// a fifth of a message's time. So the call must not block, even if another holder of the descriptor changes its mode.
func now(trap uintptr, ordinary func(int, []byte) (int, error), fd uintptr, p []byte) (int, error) {
	const here = ^uintptr(0) // as an offset
	vector := unix.Iovec{Base: unsafe.SliceData(p)}
	vector.SetLen(len(p))
	switch n, _, errno := unix.RawSyscall6(trap, fd, uintptr(unsafe.Pointer(&vector)), 1, here, here, unix.RWF_NOWAIT); errno {
	case 0:
		return int(n), nil
	case unix.EOPNOTSUPP, unix.ENOSYS, unix.EPERM: // a named pipe, any pipe before Linux 6.4, or a sandbox
		return ordinary(int(fd), p)
	default:
		return 0, errno
	}
}
