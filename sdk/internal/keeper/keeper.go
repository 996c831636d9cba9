//go:build unix

// Package keeper is the small process that stands above process trees and
// outlives them. A program that links this package becomes a keeper when it is
// started under [Name].
//
// The keeper takes over in init, before the rest of the program has spent time
// or memory on its own. That holds only while the imports here stay few and low.
package keeper

import (
	"os"
	"strconv"
	"sync"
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
	// jobsFD is a socket to the parent, whose EOF means that no more jobs will come. Each byte on it brings
	// four descriptors: a job's control socket, and its leader's stdin, stdout and stderr.
	// On the control socket the job comes in, reports go out, and EOF means "stop".
	jobsFD = 3

	termGrace = 500 * time.Millisecond
	// killLimit ends the attempt on processes that cannot be killed, such as another user's.
	killLimit = 2 * time.Second
)

func init() {
	if len(os.Args) > 0 && os.Args[0] == Name {
		keep()
		syscall.Exit(0)
	}
}

// keep starts leaders on the main thread, which init holds for good, as a parent-death signal needs.
func keep() {
	syscall.CloseOnExec(jobsFD)
	var jobs sync.WaitGroup
	all := newFamily()
	for fds := receive(); fds != nil; fds = receive() {
		_ = syscall.SetNonblock(fds[0], true) // or each job would hold a thread
		control := os.NewFile(uintptr(fds[0]), "control")
		watch := begin(all, control, fds[1:])
		for _, fd := range fds[1:] {
			syscall.Close(fd) // or the leader's peer would never see EOF
		}
		jobs.Go(func() {
			defer control.Close()
			watch()
		})
	}
	jobs.Wait()
	sweep(all.rest())
}

func receive() []int {
	const count = 4
	rights := make([]byte, syscall.CmsgSpace(4*count))
	_, n, _, _, err := syscall.Recvmsg(jobsFD, make([]byte, 1), rights, 0)
	if err == syscall.EINTR {
		return receive()
	}
	messages, _ := syscall.ParseSocketControlMessage(rights[:max(n, 0)])
	if len(messages) == 0 {
		return nil
	}
	fds, _ := syscall.ParseUnixRights(&messages[0])
	for _, fd := range fds {
		syscall.CloseOnExec(fd)
	}
	if len(fds) != count {
		return nil
	}
	return fds
}

// begin starts a job's leader, and returns what watches over it until its tree is gone.
func begin(all *family, control *os.File, stdio []int) (watch func()) {
	report := func(kind byte, n int) { _, _ = control.WriteString(string(kind) + strconv.Itoa(n) + "\n") }
	job, ok := readJob(control)
	if !ok {
		return func() {}
	}
	tidy := func() { _ = os.RemoveAll(job.Scratch) } // which does nothing with ""
	exited := make(chan struct{})
	tree, err := all.start(job, stdio, func(leader int) { report(Started, leader) }, func(status syscall.WaitStatus) {
		report(Exited, int(status))
		close(exited)
	})
	if err != nil {
		errno, _ := err.(syscall.Errno) //nolint:errorlint // ForkExec wraps nothing
		report(Failed, int(errno))
		return tidy
	}
	return func() {
		defer tidy()
		cut := make(chan struct{})
		go func() {
			defer close(cut)
			_, _ = control.Read(make([]byte, 1))
		}()
		select {
		case <-exited:
		case <-cut:
			if !within(job.Grace, exited) {
				report(Stopping, 0)
			}
		}
		sweep(tree)
	}
}

// A tree is a set of processes that end together.
type tree interface {
	goneWithin(limit time.Duration) bool
	signal(syscall.Signal)
}

// sweep asks what is left of a tree to end, and then insists.
func sweep(tree tree) {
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

// emptyWithin polls for a tree's end, where nothing announces it.
func emptyWithin(limit time.Duration, members func() []int) bool {
	for deadline := time.Now().Add(limit); len(members()) > 0; time.Sleep(min(limit, 20*time.Millisecond)) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func signalAll(pids []int, sig syscall.Signal) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, sig)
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
