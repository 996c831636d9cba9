package keeper

import (
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

// Executable is this very program, even after an upgrade has replaced its file.
func Executable() (string, error) { return "/proc/self/exe", nil }

// adopt makes this process the parent of every orphan below it, so that no
// descendant can leave the tree, and returns how to start the leader.
func adopt() *syscall.SysProcAttr {
	const setChildSubreaper = 36
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0)
	name := []byte(Name + "\x00")
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_NAME, uintptr(unsafe.Pointer(&name[0])), 0)
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// A tree is everything below the keeper.
type tree struct{ childless <-chan struct{} }

// follow also makes the keeper deaf to SIGTERM, so that one keeper's sweep does
// not cut short that of another below it. Importing os/signal would delay init.
func follow(_ int, childless <-chan struct{}) *tree {
	ignore := [8]uintptr{1} // struct sigaction{sa_handler: SIG_IGN}
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(syscall.SIGTERM), uintptr(unsafe.Pointer(&ignore)), 0, 8, 0, 0)
	return &tree{childless}
}

func (t *tree) goneWithin(limit time.Duration) bool { return within(limit, t.childless) }

func (*tree) signal(sig syscall.Signal) {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent := parentOf(entry.Name())
			children[parent] = append(children[parent], pid)
		}
	}
	for _, pid := range descendants(children, os.Getpid()) {
		_ = syscall.Kill(pid, sig)
	}
}

// parentOf reads "pid (name) state parent …", in which the name may hold anything.
func parentOf(pid string) int {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	for i, b := range slices.Backward(stat) {
		if b == ')' {
			parent, _ := strconv.Atoi(split(stat[i:], ' ')[2])
			return parent
		}
	}
	return 0
}
