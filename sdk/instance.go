package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	pb "github.com/clawmcp/clawmcp/sdk/proto/clawmcp/plugin/v1"
)

// An Executable is a plugin as its host starts it. Plugins have no use for this.
type Executable struct {
	// Name is what messages call it, such as "transport-stdio".
	Name string
	Path string
	Args []string
	// Env is its whole environment.
	Env []string
	// Log gets its stderr, at debug level. It may be nil.
	Log hclog.Logger
	// StreamOnly keeps frames on the gRPC stream, as they always are on Windows.
	StreamOnly bool
	// Patience is how long it may be silent, at the start or later, before it counts as hung. Zero means 10 s.
	Patience time.Duration
}

// An Instance is a running plugin. It ends, with all that it started, no later than this process.
type Instance struct {
	name        string
	patience    time.Duration
	description *pb.Description
	conn        *grpc.ClientConn
	client      *goplugin.Client
	lifeline    *hostLine
	process     *pluginProcess

	life  context.Context // its cause says why the plugin is gone
	end   context.CancelCauseFunc
	close sync.Once
}

// Start runs the plugin. ctx bounds the start only.
func (e Executable) Start(ctx context.Context) (*Instance, error) {
	e.Patience = cmp.Or(e.Patience, 10*time.Second)
	lifeline, stdin, err := newLifeline(e.StreamOnly)
	if err != nil {
		return nil, fmt.Errorf("plugin %s: %w", e.Name, err)
	}
	defer stdin.Close()
	in := &Instance{name: e.Name, patience: e.Patience, lifeline: lifeline, process: newPluginProcess(e, stdin)}
	in.life, in.end = context.WithCancelCause(context.Background())
	in.client = goplugin.NewClient(in.process.clientConfig())

	ctx, cancel := context.WithTimeoutCause(ctx, e.Patience, fmt.Errorf("it was silent for %s", e.Patience))
	defer cancel()
	context.AfterFunc(in.life, func() {
		lifeline.close()
		in.process.stop()
	})
	keep := context.AfterFunc(ctx, func() { in.end(context.Cause(ctx)) })
	err = in.dial(ctx)
	if !keep() {
		err = context.Cause(ctx)
	} else if err != nil {
		err = in.explainStart(err)
	}
	if err != nil {
		in.Close()
		return nil, fmt.Errorf("plugin %s did not start: %w", e.Name, err)
	}
	go func() { in.end(fmt.Errorf("plugin %s crashed: %w", in.name, in.process.obituary())) }()
	go in.watch(e.Patience)
	return in, nil
}

func (p *pluginProcess) clientConfig() *goplugin.ClientConfig {
	return &goplugin.ClientConfig{
		HandshakeConfig:  handshake,
		Plugins:          pluginSet(),
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		// go-plugin's own runner would give the plugin our stdin, and end nothing but the plugin itself.
		RunnerFunc: func(_ hclog.Logger, cmd *exec.Cmd, socketDir string) (runner.Runner, error) {
			p.Env, p.socketDir = slices.Concat(p.Env, cmd.Env), socketDir
			return p, nil
		},
		UnixSocketConfig: &goplugin.UnixSocketConfig{TempDir: socketParent()},
		SkipHostEnv:      true,
		AutoMTLS:         runtime.GOOS == "windows", // where it listens on TCP, not in a private folder
		Logger:           hclog.NewNullLogger(),
		Stderr:           &p.log,
		SyncStderr:       &p.log,
		SyncStdout:       &p.log,
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithInitialWindowSize(streamWindow), grpc.WithInitialConnWindowSize(streamWindow), grpc.WithIdleTimeout(0),
		},
	}
}

func (in *Instance) dial(ctx context.Context) error {
	client, err := in.client.Client()
	if err != nil {
		return err
	}
	in.conn = client.(*goplugin.GRPCClient).Conn
	in.description, err = pb.NewPluginClient(in.conn).Describe(ctx, &pb.DescribeRequest{})
	in.process.removeSocket() // one connection is all that it gets
	return err
}

// explainStart rewords go-plugin's errors, which speak of its internals.
func (in *Instance) explainStart(err error) error {
	var version int
	first, _, _ := strings.Cut(err.Error(), "\n")
	if n, _ := fmt.Sscanf(first, "incompatible API version with plugin. Plugin version: %d", &version); n == 1 {
		return fmt.Errorf("it speaks plugin protocol %d and this clawmcp speaks %d; install a release of it that matches", version, ProtocolVersion)
	}
	if line, _ := strings.CutPrefix(first, "Unrecognized remote plugin message: "); line != first && line != "" {
		return fmt.Errorf("it printed %.80q in place of the plugin handshake", line)
	}
	if in.process.exitsWithin(time.Second) {
		return in.process.obituary()
	}
	return errors.New(first)
}

// watch stops a plugin that has hung. One missed check is forgiven, as this process may have been the one suspended.
func (in *Instance) watch(patience time.Duration) {
	health := grpc_health_v1.NewHealthClient(in.conn)
	for misses := 0; misses < 2; {
		if misses == 0 && closedWithin(patience/2, in.life.Done()) {
			return
		}
		ctx, cancel := context.WithTimeout(in.life, patience/2)
		_, err := health.Check(ctx, &grpc_health_v1.HealthCheckRequest{Service: goplugin.GRPCServiceName})
		cancel()
		if misses++; status.Code(err) != codes.DeadlineExceeded {
			misses = 0
		}
	}
	in.end(fmt.Errorf("plugin %s hung and was stopped", in.name))
	in.conn.Close()
}

// explain turns the error of a gRPC call into one that names the plugin and what became of it.
func (in *Instance) explain(err error) error {
	// The connection breaks before an exit is seen. A plugin that lives on without it is of no more use.
	if (status.Code(err) == codes.Unavailable || errors.Is(err, errCut)) && !closedWithin(3*time.Second, in.life.Done()) {
		in.end(fmt.Errorf("plugin %s dropped its connection and was stopped", in.name))
	}
	return cmp.Or(in.Err(), fmt.Errorf("plugin %s: %s", in.name, status.Convert(err).Message()))
}

// errCut means that the plugin closed its end of the lifeline.
var errCut = errors.New("it closed its stdin")

// Version is the plugin's own release, if it states one.
func (in *Instance) Version() string { return in.description.Version }

// Offers reports whether the plugin serves this kind.
func (in *Instance) Offers(kind Kind) bool {
	return slices.Contains(in.description.Kinds, string(kind))
}

// Err is nil while the plugin runs, and then says why it does not.
func (in *Instance) Err() error { return context.Cause(in.life) }

// Close stops the plugin, and waits until all that it started has ended.
func (in *Instance) Close() {
	in.close.Do(func() {
		in.end(fmt.Errorf("plugin %s was stopped", in.name))
		in.process.wait()
		in.client.Kill()
		in.process.removeSocket()
	})
}
