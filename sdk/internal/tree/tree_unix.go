//go:build unix

package tree

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/clawmcp/clawmcp/sdk/internal/keeper"
)

func (t *Tree) start(cmd Command) error {
	if strings.Contains(strings.Join(slices.Concat(cmd.Args, cmd.Env, []string{cmd.Path, cmd.Dir}), ""), "\x00") {
		return errors.New("an argument or a variable holds a NUL character")
	}
	k, control, err := findKeeper(cmd)
	if err != nil {
		return err
	}
	release := func() {
		control.Close()
		k.release()
	}
	job := keeper.Job{Path: cmd.Path, Dir: cmd.Dir, Args: cmd.Args, Env: cmd.Env, Grace: cmd.Grace, Scratch: cmd.Scratch, Shared: k.shared}
	_, _ = control.Write(job.Encode()) // if this fails, no report comes
	reports := bufio.NewReaderSize(control, 64)
	kind, n := readReport(reports)
	if kind != keeper.Started {
		release()
		if kind == keeper.Failed {
			return syscall.Errno(n)
		}
		return errors.New("its keeper ended early")
	}
	t.PID, t.stop = n, func() { _ = control.CloseWrite() }
	go func() {
		t.end = awaitLeader(reports, t.PID)
		close(t.Exited)
		_, _ = reports.Discard(64) // returns when the keeper has swept the tree
		release()
		close(t.Gone)
	}()
	return nil
}

func awaitLeader(reports *bufio.Reader, leader int) error {
	kind, n := readReport(reports)
	switch status := syscall.WaitStatus(n); {
	case kind == keeper.Stopping:
		return ErrStopped
	case kind != keeper.Exited:
		_ = syscall.Kill(-leader, syscall.SIGKILL)
		return errors.New("was stopped because its keeper was killed")
	case status.Signaled():
		return fmt.Errorf("was ended by signal %d (%s)", status.Signal(), status.Signal())
	default:
		return exitStatus(status.ExitStatus())
	}
}

func readReport(reports *bufio.Reader) (kind byte, n int) {
	line, err := reports.ReadString('\n')
	if err != nil {
		return 0, 0
	}
	n, _ = strconv.Atoi(strings.TrimSpace(line[1:]))
	return line[0], n
}

// SocketPair returns a connection, and its other end for another process.
func SocketPair() (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock() // macOS has no SOCK_CLOEXEC
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	near, far := os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket")
	defer near.Close()
	conn, err := net.FileConn(near)
	if err != nil {
		far.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), far, nil
}
