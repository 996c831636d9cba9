package keeper

import (
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// A keeper of several trees must tell whose orphan it has been given. So each leader starts with a mark:
// a value of its own for RLIMIT_RSS, which Linux does not enforce, and which survives fork, exec, setsid
// and a cleared environment. The values are so large that they mean "unlimited" to whoever reads them.
const (
	rssLimit    = 5
	highestMark = 1 << 62
	lowestMark  = 1 << 61
)

// CanShare reports whether one keeper can hold several trees here.
func CanShare() bool {
	var limit syscall.Rlimit
	return syscall.Getrlimit(rssLimit, &limit) == nil && limit.Cur > lowestMark &&
		syscall.Setrlimit(rssLimit, &limit) == nil && statOf(os.Getpid(), rssLimitField) == limit.Cur
}

// setMark marks this process, and so the child that it starts next.
func setMark(n int) (mark uint64, unmark func()) {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(rssLimit, &limit) // CanShare has tried both calls
	mark = highestMark - uint64(os.Getpid())<<32 - uint64(n)
	_ = syscall.Setrlimit(rssLimit, &syscall.Rlimit{Cur: mark, Max: limit.Max})
	return mark, func() { _ = syscall.Setrlimit(rssLimit, &limit) }
}

// A marked tree is the keeper's children that have a leader's mark or process group, and all below them.
// An orphan that has shed both ends with the keeper.
type marked struct {
	*family
	leader int
	mark   uint64
}

func (m marked) goneWithin(limit time.Duration) bool { return emptyWithin(limit, m.roots) }

func (m marked) signal(sig syscall.Signal) {
	if sig == syscall.SIGKILL {
		_ = syscall.Kill(-m.leader, sig) // in one stroke, which no fork can outrun
	}
	roots := m.roots()
	signalAll(append(roots, descendants(processes(), roots...)...), sig)
}

func (m marked) roots() []int {
	m.mu.Lock()
	defer m.mu.Unlock()
	// A child that is reaped during a look can hide others: the orphans that it has just left, and its neighbour
	// in the kernel's list. The reaper then waits for the lock, so a second look is not disturbed.
	if roots := m.look(); len(roots) > 0 {
		return roots
	}
	return m.look()
}

func (m marked) look() []int {
	return slices.DeleteFunc(ownChildren(), func(pid int) bool {
		if m.leaders[pid] != nil {
			return pid != m.leader
		}
		return statOf(pid, rssLimitField) != m.mark && int(statOf(pid, groupField)) != m.leader
	})
}

// ownChildren asks for the main thread's, which starts the leaders and is given the orphans.
func ownChildren() (pids []int) {
	self := strconv.Itoa(os.Getpid())
	list, err := os.ReadFile("/proc/" + self + "/task/" + self + "/children")
	if err != nil { // the file is optional
		return processes()[os.Getpid()]
	}
	for _, word := range split(list, ' ') {
		pid, _ := strconv.Atoi(word)
		pids = append(pids, pid)
	}
	return pids
}
