package sdk

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/clawmcp/clawmcp/sdk/proto/clawmcp/plugin/v1"
)

// Projector reaches a projection plugin. A call that takes longer than the [Executable]'s Patience fails.
func (in *Instance) Projector() Projector { return remoteProjector{in, pb.NewProjectorClient(in.conn)} }

// A remoteProjector is the host's side of the Projector service.
type remoteProjector struct {
	plugin *Instance
	client pb.ProjectorClient
}

func (r remoteProjector) Describe(ctx context.Context) (Client, error) {
	c, err := ask(ctx, r.plugin, r.client.Describe, &pb.DescribeClientRequest{})
	if err != nil {
		return Client{}, err
	}
	return Client{
		Title: c.Title, Program: c.Program, Files: c.Files, Section: c.Section, ToolNameLimit: int(c.ToolNameLimit),
		Spoils: c.Spoils, Withholds: c.Withholds,
	}, nil
}

func (r remoteProjector) Project(ctx context.Context, servers []Server) ([]Projection, error) {
	reply, err := ask(ctx, r.plugin, r.client.Project, &pb.ProjectRequest{Servers: convert(servers, func(s Server) *pb.Server {
		return &pb.Server{
			Name: s.Name, Transport: s.Transport, Command: s.Command, Args: s.Args, Env: s.Env, Cwd: s.Cwd, Url: s.URL, Headers: s.Headers,
			ConnectTimeoutMs: s.ConnectTimeout.Milliseconds(), RequestTimeoutMs: s.RequestTimeout.Milliseconds(),
			Include: s.Include, Exclude: s.Exclude, Parallel: s.Parallel, Approval: s.Approval, Proxy: s.Proxy, PassEnv: s.PassEnv,
		}
	})})
	return convert(reply.GetProjections(), func(p *pb.Projection) Projection { return Projection{JSON: p.Json, Cannot: p.Cannot, Notes: p.Notes} }), err
}

func (r remoteProjector) Read(ctx context.Context, file []byte) ([]Entry, error) {
	reply, err := ask(ctx, r.plugin, r.client.Read, &pb.ClientFile{Text: file})
	return convert(reply.GetEntries(), entryFromProto), err
}

func (r remoteProjector) Edit(ctx context.Context, file []byte, changes []Entry) ([]byte, error) {
	reply, err := ask(ctx, r.plugin, r.client.Edit, &pb.EditRequest{Text: file, Changes: convert(changes, entryToProto)})
	return reply.GetText(), err
}

// ask makes one call. Its error names the plugin, unless the fault is in what the plugin was given.
func ask[Q, A any](ctx context.Context, plugin *Instance, call func(context.Context, Q, ...grpc.CallOption) (A, error), request Q) (A, error) {
	bounded, cancel := context.WithTimeout(ctx, plugin.patience)
	defer cancel()
	reply, err := call(bounded, request)
	switch code := status.Code(err); {
	case err == nil:
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case code == codes.InvalidArgument:
		err = errors.New(status.Convert(err).Message())
	case code == codes.DeadlineExceeded:
		plugin.end(fmt.Errorf("plugin %s hung for %s and was stopped", plugin.name, plugin.patience))
		err = plugin.Err()
	default:
		err = plugin.explain(err)
	}
	return reply, err
}
