//go:build unix

// Package keeper is the small process that stands above each process tree and
// outlives it. A program that links this package becomes a keeper when it is
// started under [Name].
//
// The keeper takes over in init, before the rest of the program has spent time
// or memory on its own. That holds only while the imports here stay few and low.
package keeper

import (
	"os"
	"strconv"
	"syscall"
	"time"
)

// Name is the keeper's argv[0]. It lacks the product's name, so that killing
// the product by name leaves the keepers to tidy up.
const Name = "mcp-keeper"

// The keeper's reports: lines of a letter and a number.
const (
	Started  = 'P' // the leader's process id
	Failed   = 'E' // the errno with which it did not start
	Exited   = 'X' // its wait status
	Stopping = 'S' // it outstayed its grace, and is about to be signalled
)

const (
	// controlFD is a socket to the parent. The job comes in, reports go out, and EOF means "stop".
	controlFD = 3
	// filesFD is the first of the leader's stdin, stdout and stderr.
	filesFD = 4

	termGrace = 500 * time.Millisecond
	// killLimit ends the attempt on processes that cannot be killed, such as another user's.
	killLimit = 2 * time.Second
)

func init() {
	if len(os.Args) > 0 && os.Args[0] == Name {
		syscall.Exit(keep(os.NewFile(controlFD, "control")))
	}
}

func keep(control *os.File) int {
	report := func(kind byte, n int) { _, _ = control.WriteString(string(kind) + strconv.Itoa(n) + "\n") }
	job, ok := readJob(control)
	if !ok {
		return 2
	}
	if job.Scratch != "" {
		defer os.RemoveAll(job.Scratch)
	}
	leader, err := start(job)
	if err != nil {
		errno, _ := err.(syscall.Errno) //nolint:errorlint // ForkExec wraps nothing
		report(Failed, int(errno))
		return 1
	}
	report(Started, leader)

	exited, childless, cut := make(chan struct{}), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(childless)
		reap(leader, func(status syscall.WaitStatus) {
			report(Exited, int(status))
			close(exited)
		})
	}()
	go func() {
		defer close(cut)
		_, _ = control.Read(make([]byte, 1))
	}()

	tree := follow(leader, childless)
	select {
	case <-exited:
	case <-cut:
		if !within(job.Grace, exited) {
			report(Stopping, 0)
		}
	}
	sweep(tree)
	return 0
}

// start runs the leader in a process group of its own. It is called on the main
// thread, which init holds for good, as a parent-death signal needs.
func start(job Job) (int, error) {
	files := []uintptr{filesFD, filesFD + 1, filesFD + 2}
	syscall.CloseOnExec(controlFD)
	for _, fd := range files {
		syscall.CloseOnExec(int(fd))
		defer syscall.Close(int(fd)) // or the leader's peer would never see EOF
	}
	return syscall.ForkExec(job.Path, job.Args, &syscall.ProcAttr{Dir: job.Dir, Env: job.Env, Files: files, Sys: adopt()})
}

// reap collects children until there are none.
func reap(leader int, exited func(syscall.WaitStatus)) {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case err == syscall.EINTR:
		case err != nil:
			return
		case pid == leader:
			leader = 0
			exited(status)
		}
	}
}

// sweep asks what is left of a tree to end, and then insists.
func sweep(tree *tree) {
	if tree.goneWithin(5 * time.Millisecond) {
		return
	}
	tree.signal(syscall.SIGTERM)
	wait := termGrace
	for deadline := time.Now().Add(termGrace + killLimit); !tree.goneWithin(wait) && time.Now().Before(deadline); {
		tree.signal(syscall.SIGKILL)
		wait = 25 * time.Millisecond
	}
}

func within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// descendants lists all below the roots, given each process's children.
func descendants(children map[int][]int, roots ...int) []int {
	var found []int
	for _, root := range roots {
		direct := children[root]
		delete(children, root) // the table is no snapshot, so it might hold a cycle
		found = append(append(found, direct...), descendants(children, direct...)...)
	}
	return found
}
