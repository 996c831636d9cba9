package harness

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// A Process is a clawmcp that keeps running until it is stopped or the test ends.
type Process struct {
	*exec.Cmd
	In  io.WriteCloser
	Out io.Reader
	// URL is where it listens, if it does.
	URL string

	home   *Home
	exited chan struct{}
	mu     sync.Mutex
	stderr bytes.Buffer
}

// Start runs clawmcp in the background.
func (h *Home) Start(args ...string) *Process {
	h.t.Helper()
	p := &Process{Cmd: h.Command(args...), home: h, exited: make(chan struct{})}
	p.Cancel = func() error { return p.Process.Signal(syscall.SIGTERM) }
	p.Stderr = (*stderrWriter)(p)
	var err error
	p.In, err = p.StdinPipe()
	require.NoError(h.t, err)
	out, sink := pipe(h.t)
	p.Out, p.Stdout = out, sink
	require.NoError(h.t, p.Start())
	sink.Close()
	go func() {
		defer close(p.exited)
		_ = p.Wait() // Exit reports the status
	}()
	h.t.Cleanup(func() {
		<-p.exited
		out.Close()
		if log := p.Log(); h.t.Failed() || bytes.Contains([]byte(log), []byte("DATA RACE")) {
			h.t.Errorf("stderr of clawmcp %v:\n%s", args, log)
		}
	})
	return p
}

// Serve runs a command that takes --http on a free port, and waits until it listens.
func (h *Home) Serve(args ...string) *Process {
	h.t.Helper()
	p, listening := h.Start(append(args, "--http", "127.0.0.1:0")...), regexp.MustCompile(`Listening on (\S+) `)
	Eventually(h.t, "clawmcp to listen", func() bool { return listening.MatchString(p.Log()) || p.Exited() })
	require.False(h.t, p.Exited(), p.Log())
	p.URL = listening.FindStringSubmatch(p.Log())[1]
	return p
}

// Connect opens a client to the process: over HTTP if it listens, else on its stdio.
func (p *Process) Connect(c *Client) *Client {
	p.home.t.Helper()
	if p.URL != "" {
		return c.HTTP(p.home.t, p.URL)
	}
	return c.Stdio(p.home.t, p.In, p.Out)
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Exit waits for the process to end, and returns its status.
func (p *Process) Exit() int {
	p.home.t.Helper()
	Eventually(p.home.t, "clawmcp to exit", p.Exited)
	return p.ProcessState.ExitCode()
}

// Log is what the process has written to stderr.
func (p *Process) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.String()
}

type stderrWriter Process

func (w *stderrWriter) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stderr.Write(text)
}

// pipe is used in place of StdoutPipe, which Wait closes with output still unread.
func pipe(t testing.TB) (r, w *os.File) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	return r, w
}

// FixtureEntry is a config entry that runs the fixture with these flags.
func FixtureEntry(t testing.TB, flags ...string) Object {
	return Object{"command": Fixture(t), "args": append([]string{}, flags...)}
}
