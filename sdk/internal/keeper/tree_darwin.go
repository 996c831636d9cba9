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

// CanShare reports whether one keeper can hold several trees here.
func CanShare() bool { return false }

// adopt says how to start a leader and how to follow its tree.
func (f *family) adopt(bool) (_ *syscall.SysProcAttr, _ func(leader int) tree, done func()) {
	return &syscall.SysProcAttr{Setpgid: true}, func(leader int) tree { return follow(leader, f.childless) }, func() {}
}

// rest is what outlived the sweep of the one tree.
func (f *family) rest() tree { return &group{leader: -1, childless: f.childless} }

// A group is the leader's process group and every descendant that was ever seen.
// macOS gives orphans to launchd, so one that leaves the group and loses its
// parent between two looks escapes.
type group struct {
	leader    int
	childless <-chan struct{}

	mu   sync.Mutex
	seen map[int]unix.Timeval // with start times, since process ids are reused
}

func follow(leader int, childless <-chan struct{}) *group {
	t := &group{leader: leader, childless: childless}
	go func() {
		for pause := 100 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
			time.Sleep(pause)
			t.members()
		}
	}()
	return t
}

func (t *group) members() []int {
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

func (t *group) goneWithin(limit time.Duration) bool {
	deadline := time.Now().Add(limit)
	return within(limit, t.childless) && emptyWithin(time.Until(deadline), t.members)
}

func (t *group) signal(sig syscall.Signal) { signalAll(t.members(), sig) }
