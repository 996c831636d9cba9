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

// adopt makes this process the parent of every orphan below it, so that no descendant can leave.
// It says how to start a leader and how to follow its tree; done is called once it has started.
func (f *family) adopt(shared bool) (_ *syscall.SysProcAttr, follow func(leader int) tree, done func()) {
	const setChildSubreaper = 36
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0)
	name := []byte(Name + "\x00")
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_NAME, uintptr(unsafe.Pointer(&name[0])), 0)
	// One keeper's sweep must not cut short that of another below it, but a leader must not inherit the deafness.
	handleTerm(0)
	attributes := &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if !shared {
		return attributes, func(int) tree { return f.rest() }, func() { handleTerm(1) }
	}
	mark, unmark := setMark(f.started)
	return attributes, func(leader int) tree { return marked{f, leader, mark} }, func() {
		unmark()
		handleTerm(1)
	}
}

// handleTerm sets SIGTERM's handler to 0, the default, or 1, which ignores it. Importing os/signal would delay init.
func handleTerm(handler uintptr) {
	action := [8]uintptr{handler}
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(syscall.SIGTERM), uintptr(unsafe.Pointer(&action)), 0, 8, 0, 0)
}

// rest is everything below the keeper.
func (f *family) rest() tree { return everything{f.childless} }

type everything struct{ childless <-chan struct{} }

func (e everything) goneWithin(limit time.Duration) bool { return within(limit, e.childless) }

func (everything) signal(sig syscall.Signal) { signalAll(descendants(processes(), os.Getpid()), sig) }

// processes gives each process's children.
func processes() map[int][]int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent := int(statOf(pid, parentField))
			children[parent] = append(children[parent], pid)
		}
	}
	return children
}

// Fields of /proc/PID/stat, counted from 1.
const (
	parentField   = 4
	groupField    = 5
	rssLimitField = 25
)

// statOf reads a number from "pid (name) state parent …", in which the name may hold anything.
func statOf(pid, field int) uint64 {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	for i, b := range slices.Backward(stat) {
		if b == ')' {
			n, _ := strconv.ParseUint(split(stat[i:], ' ')[field-2], 10, 64)
			return n
		}
	}
	return 0
}
