package sdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/clawmcp/clawmcp/sdk/frame"
	"github.com/clawmcp/clawmcp/sdk/internal/tree"
)

// serverGrace is how long a server has to exit after its stdin is closed, before it is signalled.
const serverGrace = 500 * time.Millisecond

// Spawn starts the target's Command, with exactly its Args, Env and Dir, and
// speaks newline-delimited JSON with it. The command and all that it starts end
// when the Conn is closed, when the command exits, or when this process dies.
//
// If [Transport.Connect] returns this Conn unused and unwrapped, the host is
// given the command's pipes, and frames do not pass through the plugin at all.
func Spawn(target Target, stderr io.Writer) (Conn, error) {
	path, err := target.LookPath()
	if err != nil {
		return nil, err
	}
	near, far, err := newPipes()
	if err != nil {
		return nil, err
	}
	log, farLog, err := os.Pipe()
	if err != nil {
		near.close()
		far.close()
		return nil, err
	}
	p := &process{pipes: near, ended: make(chan struct{})}
	p.tree, err = tree.Start(tree.Command{
		Label: target.Name, Path: path, Args: append([]string{target.Command}, target.Args...), Env: target.Env, Dir: target.Dir,
		Stdio: [3]*os.File{far.r, far.w, farLog}, Grace: serverGrace,
	})
	if err != nil {
		near.close()
		log.Close()
		return nil, fmt.Errorf("cannot start %s: %w", path, explainExec(err))
	}
	go func() {
		<-p.tree.Gone
		finishDraining(log, near.r)
	}()
	go func() {
		_, _ = io.CopyBuffer(stderr, draining(log), make([]byte, 8<<10))
		_, _ = io.Copy(io.Discard, draining(log)) // a failed log must not stall the server
		log.Close()
		<-p.tree.Gone
		close(p.ended)
	}()
	return p, nil
}

// explainExec words the errors of starting a file that is known to exist.
func explainExec(err error) error {
	switch {
	case errors.Is(err, syscall.ENOENT):
		return errors.New("the interpreter on its #! line is missing, or that line ends in CRLF")
	case errors.Is(err, syscall.ENOEXEC):
		return errors.New("it is not a program for this system, nor a script with a #! line")
	}
	return err
}

// A process is a connection to a spawned server.
type process struct {
	pipes
	tree  *tree.Tree
	ended chan struct{} // closed when the tree is gone and its stderr is copied

	claim sync.Once // the pipes are either used here or given to the host
	read  func() (Frame, error)
	out   *frame.Writer
}

func (p *process) use() {
	p.claim.Do(func() { p.read, p.out = linesFrom(p.r), frame.NewWriter(p.w, queueLimit) })
}

// unused claims the pipes for the host, unless they have been used.
func (p *process) unused() (claimed bool) {
	p.claim.Do(func() { claimed = true })
	return claimed
}

func (p *process) Read() (Frame, error) {
	p.use()
	f, err := p.read()
	if _, failure := costsOne(err); err == nil || failure {
		return f, err
	}
	p.Close()
	return Frame{}, p.wait()
}

func (p *process) Write(f Frame) error {
	p.use()
	err := writeLine(p.out, f)
	if errors.Is(err, frame.ErrFull) {
		return lost(f, err, Unreachable)
	}
	if err != nil {
		p.tree.Stop() // it has closed its stdin; Read will say how it ended
	}
	return nil
}

func (p *process) Close() error {
	if p.use(); p.out != nil {
		ctx, cancel := context.WithTimeout(context.Background(), flushLimit)
		defer cancel()
		_ = p.out.Flush(ctx)
	}
	p.w.Close()
	p.tree.Stop()
	<-p.ended
	p.r.Close() // only now, or a last word would earn the server a SIGPIPE
	return nil
}

// wait says how the server ended, once all of its tree has.
func (p *process) wait() error {
	<-p.ended
	if errors.Is(p.tree.End(), tree.ErrStopped) {
		return errors.New("closed its stdin or stdout, and was stopped")
	}
	return p.tree.End()
}
