package sdk

import (
	"context"
	"math"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	pb "github.com/clawmcp/clawmcp/sdk/proto/clawmcp/plugin/v1"
)

// ProtocolVersion is the major version of the contract. A host and a plugin must agree on it.
const ProtocolVersion = 1

// A Kind is a service that a plugin offers.
type Kind string

// The kinds of plugin.
const (
	KindTransport  Kind = "transport"
	KindProjection Kind = "projection"
)

// A Plugin is what an executable offers to the host.
type Plugin struct {
	// Version is the plugin's own release, shown by `clawmcp plugins list`.
	Version   string
	Transport Transport
	Projector Projector
}

// register adds a gRPC service for each kind that the plugin has.
func (p Plugin) register(server *grpc.Server, host *lifeline) {
	description := &pb.Description{Version: p.Version}
	if p.Transport != nil {
		pb.RegisterTransportServer(server, &transportServer{transport: p.Transport, host: host})
		description.Kinds = append(description.Kinds, string(KindTransport))
	}
	if p.Projector != nil {
		pb.RegisterProjectorServer(server, projectorServer{projector: p.Projector})
		description.Kinds = append(description.Kinds, string(KindProjection))
	}
	pb.RegisterPluginServer(server, describer{description: description})
}

// Serve runs the plugin, and returns when the host has gone and every connection is closed.
// Stdin and stdout belong to the SDK. What goes to stderr is shown by `clawmcp -v`.
func Serve(p Plugin) {
	if os.Getenv(handshake.MagicCookieKey) != handshake.MagicCookieValue {
		_, _ = os.Stderr.WriteString("This is a plugin for clawmcp. Add it with: clawmcp plugins install " + filepath.Clean(os.Args[0]) + "\n")
		os.Exit(1)
	}
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: handshake,
		Plugins:         pluginSet(),
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error, DisableTime: true}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			server := grpc.NewServer(append(options,
				grpc.MaxRecvMsgSize(math.MaxInt32), // go-plugin lifts the 4 MiB limit on the host's side only
				grpc.InitialWindowSize(streamWindow), grpc.InitialConnWindowSize(streamWindow),
				grpc.WaitForHandlers(true))...)
			host := holdLifeline()
			p.register(server, host)
			go func() {
				host.wait()
				server.Stop()
			}()
			return server
		},
	})
}

// streamWindow lets a large frame cross gRPC without waiting for acknowledgements.
const streamWindow = 4 << 20

var handshake = goplugin.HandshakeConfig{
	ProtocolVersion:  ProtocolVersion,
	MagicCookieKey:   "CLAWMCP_PLUGIN",
	MagicCookieValue: "grpc",
}

// pluginSet tells go-plugin to speak gRPC. The services go straight onto its server and connection.
func pluginSet() goplugin.PluginSet { return goplugin.PluginSet{"clawmcp": &overGRPC{}} }

type overGRPC struct {
	goplugin.NetRPCUnsupportedPlugin
}

func (*overGRPC) GRPCServer(*goplugin.GRPCBroker, *grpc.Server) error { return nil }

func (*overGRPC) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

type describer struct {
	pb.UnimplementedPluginServer
	description *pb.Description
}

func (d describer) Describe(context.Context, *pb.DescribeRequest) (*pb.Description, error) {
	return d.description, nil
}
