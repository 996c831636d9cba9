package keeper

import (
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Executable is this program's file.
func Executable() (string, error) { return os.Executable() }

func adopt() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// A tree is the leader's process group and every descendant that was ever seen.
// macOS gives orphans to launchd, so one that leaves the group and loses its
// parent between two looks escapes.
type tree struct {
	leader    int
	childless <-chan struct{}

	mu   sync.Mutex
	seen map[int]unix.Timeval // with start times, since process ids are reused
}

func follow(leader int, childless <-chan struct{}) *tree {
	t := &tree{leader: leader, childless: childless}
	go func() {
		for pause := 100 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
			time.Sleep(pause)
			t.members()
		}
	}()
	return t
}

func (t *tree) members() []int {
	const zombie = 5
	t.mu.Lock()
	defer t.mu.Unlock()
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return nil
	}
	var members []int
	children, started := map[int][]int{}, map[int]unix.Timeval{}
	for _, p := range all {
		pid, parent := int(p.Proc.P_pid), int(p.Eproc.Ppid)
		started[pid] = p.Proc.P_starttime
		switch since, known := t.seen[pid]; {
		case p.Proc.P_stat == zombie:
		case known && since == p.Proc.P_starttime, int(p.Eproc.Pgid) == t.leader, parent == os.Getpid():
			members = append(members, pid)
		default:
			children[parent] = append(children[parent], pid)
		}
	}
	members = append(members, descendants(children, members...)...)
	t.seen = map[int]unix.Timeval{}
	for _, pid := range members {
		t.seen[pid] = started[pid]
	}
	return members
}

func (t *tree) goneWithin(limit time.Duration) bool {
	deadline := time.Now().Add(limit)
	if !within(limit, t.childless) {
		return false
	}
	for len(t.members()) > 0 {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(20 * time.Millisecond)
	}
	return true
}

func (t *tree) signal(sig syscall.Signal) {
	for _, pid := range t.members() {
		_ = syscall.Kill(pid, sig)
	}
}
