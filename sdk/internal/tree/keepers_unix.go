//go:build unix

package tree

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/clawmcp/clawmcp/sdk/internal/keeper"
)

// ownKeepers is how many trees at a time get a keeper to themselves. Any more share
// one where the system allows it, since each keeper costs most of a megabyte.
const ownKeepers = 8

var keepers struct {
	sync.Mutex
	own    int
	shared *keeperProcess
}

type keeperProcess struct {
	jobs   *net.UnixConn
	exited chan struct{}
	shared bool
	trees  int // keepers guards it
}

// findKeeper hands a command's stdio to a keeper, and returns the socket on which it awaits the job.
func findKeeper(cmd Command) (*keeperProcess, *net.UnixConn, error) {
	control, far, err := SocketPair()
	if err != nil {
		return nil, nil, err
	}
	defer far.Close()
	rights := syscall.UnixRights(int(far.Fd()), int(cmd.Stdio[0].Fd()), int(cmd.Stdio[1].Fd()), int(cmd.Stdio[2].Fd()))
	k, err := takeKeeper(cmd.Label)
	if err == nil {
		if _, _, err = k.jobs.WriteMsgUnix([]byte{0}, rights, nil); err != nil {
			k.release()
		}
	}
	if err != nil {
		control.Close()
		return nil, nil, fmt.Errorf("starting its keeper: %w", err)
	}
	return k, control, nil
}

func takeKeeper(label string) (k *keeperProcess, err error) {
	keepers.Lock()
	defer keepers.Unlock()
	switch {
	case keepers.own < ownKeepers || !keeper.CanShare():
		if k, err = startKeeper(label); err != nil {
			return nil, err
		}
		keepers.own++
	case keepers.shared != nil:
		k = keepers.shared
	default:
		if k, err = startKeeper("(shared)"); err != nil {
			return nil, err
		}
		k.shared, keepers.shared = true, k
	}
	k.trees++
	return k, nil
}

// release lets a keeper go after its last tree, and then waits for it.
func (k *keeperProcess) release() {
	keepers.Lock()
	k.trees--
	last := k.trees == 0
	if !k.shared {
		keepers.own--
	} else if last {
		k.retireLocked()
	}
	keepers.Unlock()
	if last {
		k.jobs.Close()
		<-k.exited
	}
}

func startKeeper(label string) (*keeperProcess, error) {
	self, err := keeper.Executable()
	if err != nil {
		return nil, err
	}
	jobs, far, err := SocketPair()
	if err != nil {
		return nil, err
	}
	defer far.Close()
	process := &exec.Cmd{
		Path:       self,
		Args:       []string{keeper.Name, strings.ReplaceAll(label, "\x00", "")},
		Env:        []string{"GOMAXPROCS=1"},
		ExtraFiles: []*os.File{far},
		// Out of reach of the terminal's signals, and of any sent to our group.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if err := process.Start(); err != nil {
		jobs.Close()
		return nil, err
	}
	k := &keeperProcess{jobs: jobs, exited: make(chan struct{})}
	go func() {
		defer close(k.exited)
		_ = process.Wait() // its trees report a keeper that was killed
		keepers.Lock()
		defer keepers.Unlock()
		k.retireLocked()
	}()
	return k, nil
}

func (k *keeperProcess) retireLocked() {
	if keepers.shared == k {
		keepers.shared = nil
	}
}
