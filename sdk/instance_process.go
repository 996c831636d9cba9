package sdk

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/clawmcp/clawmcp/sdk/internal/tree"
)

// pluginGrace lets a plugin see its servers out before it is signalled itself.
const pluginGrace = 1200 * time.Millisecond

// A pluginProcess runs a plugin in a process tree of its own, as go-plugin's runner.
type pluginProcess struct {
	Executable
	stdin, stdout, stderr *os.File
	socketDir             string
	log                   pluginLog

	tree    atomic.Pointer[tree.Tree] // nil until it has started
	stopped atomic.Bool
	drained chan struct{} // closed when all of its output has been read
}

func newPluginProcess(e Executable, stdin *os.File) *pluginProcess {
	p := &pluginProcess{Executable: e, stdin: stdin, drained: make(chan struct{})}
	if e.Log != nil {
		p.log.to = e.Log.Named(e.Name)
	}
	return p
}

func (p *pluginProcess) Start(context.Context) error {
	stdout, farOut, err := os.Pipe()
	if err != nil {
		return err
	}
	stderr, farErr, err := os.Pipe()
	if err != nil {
		pipes{farOut, stdout}.close()
		return err
	}
	p.stdout, p.stderr = stdout, stderr
	started, err := tree.Start(tree.Command{
		Label: "plugin", Path: p.Path, Args: append([]string{p.Path}, p.Args...), Env: p.Env,
		Stdio: [3]*os.File{p.stdin, farOut, farErr}, Grace: pluginGrace, Scratch: p.socketDir,
	})
	if err != nil {
		pipes{stdout, stderr}.close()
		return explainExec(err)
	}
	if p.tree.Store(started); p.stopped.Load() {
		started.Stop()
	}
	go func() {
		<-started.Gone
		finishDraining(stdout, stderr)
	}()
	return nil
}

func (p *pluginProcess) stop() {
	p.stopped.Store(true)
	if started := p.tree.Load(); started != nil {
		started.Stop()
	}
}

// wait returns when nothing of the plugin is left.
func (p *pluginProcess) wait() {
	if started := p.tree.Load(); started != nil {
		<-started.Gone
	}
}

func (p *pluginProcess) exitsWithin(limit time.Duration) bool {
	started := p.tree.Load()
	return started != nil && closedWithin(limit, started.Exited)
}

// obituary waits for the plugin's end, and gives it with the most telling line of its stderr.
func (p *pluginProcess) obituary() error {
	end := p.tree.Load().End()
	closedWithin(250*time.Millisecond, p.drained)
	if words := p.log.lastWords(); words != "" {
		return fmt.Errorf("it %w after saying: %s", end, words)
	}
	return fmt.Errorf("it %w", end)
}

func (p *pluginProcess) removeSocket() { _ = os.RemoveAll(p.socketDir) }

// Wait is called by go-plugin once it has read both pipes to their ends.
func (p *pluginProcess) Wait(context.Context) error {
	pipes{p.stdout, p.stderr}.close()
	close(p.drained)
	p.wait()
	return nil
}

// Kill does nothing: the Instance first finds out what went wrong, and then stops the tree.
func (*pluginProcess) Kill(context.Context) error { return nil }

func (p *pluginProcess) ID() string {
	if started := p.tree.Load(); started != nil {
		return strconv.Itoa(started.PID)
	}
	return ""
}

func (p *pluginProcess) Name() string                  { return p.Executable.Name }
func (p *pluginProcess) Stdout() io.ReadCloser         { return io.NopCloser(draining(p.stdout)) }
func (p *pluginProcess) Stderr() io.ReadCloser         { return io.NopCloser(draining(p.stderr)) }
func (*pluginProcess) Diagnose(context.Context) string { return "" }

func (*pluginProcess) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (*pluginProcess) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// A pluginLog passes a plugin's own output to the host's log, a line at a time.
type pluginLog struct {
	to hclog.Logger

	mu       sync.Mutex
	partial  []byte
	last     string
	panicked bool // last is the first line of a Go panic, which the trace after it must not replace
}

func (l *pluginLog) Write(text []byte) (int, error) {
	const longest = 64 << 10
	l.mu.Lock()
	defer l.mu.Unlock()
	for piece := range bytes.Lines(text) {
		if l.partial = append(l.partial, piece...); piece[len(piece)-1] != '\n' && len(l.partial) < longest {
			continue
		}
		line := strings.TrimSpace(string(l.partial))
		if l.partial = l.partial[:0]; line == "" {
			continue
		}
		if l.to != nil {
			l.to.Debug(line)
		}
		if !l.panicked {
			l.last, l.panicked = line, strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
		}
	}
	return len(text), nil
}

func (l *pluginLog) lastWords() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last
}
