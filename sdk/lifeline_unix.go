//go:build unix

package sdk

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/clawmcp/clawmcp/sdk/internal/tree"
)

// A lifeline is the plugin's stdin: a socket whose EOF means "stop", and on which it hands pipes to the host.
type lifeline struct{ socket *net.UnixConn }

func holdLifeline() *lifeline {
	conn, _ := net.FileConn(os.Stdin)
	socket, _ := conn.(*net.UnixConn)
	return &lifeline{socket}
}

func (l *lifeline) wait() { _, _ = io.Copy(io.Discard, l.socket) }

// give sends pipes to the host and closes our copies, without which EOF would never arrive.
func (l *lifeline) give(ticket uint64, p pipes) error {
	defer p.close()
	rights := syscall.UnixRights(int(p.w.Fd()), int(p.r.Fd()))
	_, _, err := l.socket.WriteMsgUnix(binary.LittleEndian.AppendUint64(nil, ticket), rights, nil)
	return err
}

// A hostLine is the host's end of a lifeline.
type hostLine struct {
	socket     *net.UnixConn
	streamOnly bool
	cut        chan struct{}

	mu      sync.Mutex
	last    uint64
	waiting map[uint64]chan pipes
}

// newLifeline returns the host's end, and the plugin's stdin.
func newLifeline(streamOnly bool) (*hostLine, *os.File, error) {
	socket, stdin, err := tree.SocketPair()
	if err != nil {
		return nil, nil, err
	}
	l := &hostLine{socket: socket, streamOnly: streamOnly, cut: make(chan struct{}), waiting: map[uint64]chan pipes{}}
	go l.receive()
	return l, stdin, nil
}

func (l *hostLine) close() { l.socket.Close() }

func (l *hostLine) receive() {
	defer close(l.cut)
	ticket, control := make([]byte, 8), make([]byte, syscall.CmsgSpace(2*4))
	for {
		n, size, _, _, err := l.socket.ReadMsgUnix(ticket, control)
		if err != nil || n == 0 {
			return
		}
		received := pipesIn(control[:size])
		l.mu.Lock()
		select {
		case l.waiting[binary.LittleEndian.Uint64(ticket)] <- received:
		default:
			received.close() // that Connect has given up
		}
		l.mu.Unlock()
	}
}

func pipesIn(control []byte) pipes {
	var files [2]*os.File
	if messages, _ := syscall.ParseSocketControlMessage(control); len(messages) > 0 {
		fds, _ := syscall.ParseUnixRights(&messages[0])
		for i, fd := range fds {
			_ = syscall.SetNonblock(fd, true)
			files[i] = os.NewFile(uintptr(fd), "pipe")
		}
	}
	return pipes{files[0], files[1]}
}

// newTicket makes ready to take one connection's pipes. It is zero if none are wanted.
func (l *hostLine) newTicket() uint64 {
	if l.streamOnly {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.last++
	l.waiting[l.last] = make(chan pipes, 1)
	return l.last
}

func (l *hostLine) take(ctx context.Context, ticket uint64) (pipes, error) {
	l.mu.Lock()
	arrival := l.waiting[ticket]
	l.mu.Unlock()
	select {
	case p := <-arrival:
		if p.r == nil {
			return p, errors.New("its pipes did not arrive; raise the limit on open files")
		}
		return p, nil
	case <-l.cut:
		return pipes{}, errCut
	case <-ctx.Done():
		return pipes{}, ctx.Err()
	}
}

func (l *hostLine) forget(ticket uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case p := <-l.waiting[ticket]:
		p.close()
	default:
	}
	delete(l.waiting, ticket)
}

// socketParent is a folder in which go-plugin can make a socket. Its path may
// have 103 bytes, of which go-plugin adds 38, and "|" would split the handshake.
func socketParent() string {
	for _, dir := range []string{os.TempDir(), "/tmp", os.Getenv("XDG_RUNTIME_DIR"), "/var/tmp", "/dev/shm"} {
		if filepath.IsAbs(dir) && len(dir) <= 64 && !strings.ContainsAny(dir, "|\n") && unix.Access(dir+"/", unix.W_OK|unix.X_OK) == nil {
			return dir
		}
	}
	return os.TempDir()
}
