//go:build unix

package keeper

import (
	"sync"
	"syscall"
)

// A family is the keeper's children: the leaders that it started, and the orphans that came to it.
type family struct {
	mu      sync.Mutex                       // held while a leader starts, so that its end cannot be missed
	leaders map[int]func(syscall.WaitStatus) // those still running, and whom to tell
	started int
	// childless is closed while there are no children.
	childless chan struct{}
	reaping   bool
}

func newFamily() *family {
	f := &family{leaders: map[int]func(syscall.WaitStatus){}, childless: make(chan struct{})}
	close(f.childless)
	return f
}

// start runs a leader in a process group of its own. started is called before exited can be.
func (f *family) start(job Job, stdio []int, started func(pid int), exited func(syscall.WaitStatus)) (tree, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.started++
	attributes, follow, done := f.adopt(job.Shared)
	files := []uintptr{uintptr(stdio[0]), uintptr(stdio[1]), uintptr(stdio[2])}
	leader, err := syscall.ForkExec(job.Path, job.Args, &syscall.ProcAttr{Dir: job.Dir, Env: job.Env, Files: files, Sys: attributes})
	if done(); err != nil {
		return nil, err
	}
	started(leader)
	f.leaders[leader] = exited
	if !f.reaping {
		f.reaping, f.childless = true, make(chan struct{})
		go f.reap()
	}
	return follow(leader), nil
}

// reap collects children until there are none.
func (f *family) reap() {
	for done := false; !done; {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		f.mu.Lock()
		if exited := f.leaders[pid]; exited != nil {
			delete(f.leaders, pid)
			exited(status)
		}
		if done = err == syscall.ECHILD && len(f.leaders) == 0; done {
			f.reaping = false
			close(f.childless)
		}
		f.mu.Unlock()
	}
}
