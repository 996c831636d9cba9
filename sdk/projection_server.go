package sdk

import (
	"context"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/clawmcp/clawmcp/sdk/proto/clawmcp/plugin/v1"
)

// A projectorServer is the plugin's side of the Projector service.
type projectorServer struct {
	pb.UnimplementedProjectorServer
	projector Projector
}

func (s projectorServer) Describe(ctx context.Context, _ *pb.DescribeClientRequest) (*pb.Client, error) {
	c, err := s.projector.Describe(ctx)
	return &pb.Client{
		Title: c.Title, Program: c.Program, Files: c.Files, Section: c.Section, ToolNameLimit: int32(c.ToolNameLimit),
		Spoils: c.Spoils, Withholds: c.Withholds,
	}, err
}

func (s projectorServer) Project(ctx context.Context, request *pb.ProjectRequest) (*pb.Projections, error) {
	projections, err := s.projector.Project(ctx, convert(request.Servers, func(s *pb.Server) Server {
		return Server{
			Name: s.Name, Transport: s.Transport, Command: s.Command, Args: s.Args, Env: s.Env, Cwd: s.Cwd, URL: s.Url, Headers: s.Headers,
			ConnectTimeout: time.Duration(s.ConnectTimeoutMs) * time.Millisecond, RequestTimeout: time.Duration(s.RequestTimeoutMs) * time.Millisecond,
			Include: s.Include, Exclude: s.Exclude, Parallel: s.Parallel, Approval: s.Approval, Proxy: s.Proxy, PassEnv: s.PassEnv,
		}
	}))
	return &pb.Projections{Projections: convert(projections, func(p Projection) *pb.Projection {
		return &pb.Projection{Json: p.JSON, Cannot: p.Cannot, Notes: p.Notes}
	})}, err
}

func (s projectorServer) Read(ctx context.Context, file *pb.ClientFile) (*pb.Entries, error) {
	entries, err := s.projector.Read(ctx, file.Text)
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, strings.ToValidUTF8(err.Error(), "\uFFFD"))
	}
	return &pb.Entries{Entries: convert(entries, entryToProto)}, nil
}

func (s projectorServer) Edit(ctx context.Context, request *pb.EditRequest) (*pb.ClientFile, error) {
	text, err := s.projector.Edit(ctx, request.Text, convert(request.Changes, entryFromProto))
	return &pb.ClientFile{Text: text}, err
}

func entryToProto(e Entry) *pb.Entry   { return &pb.Entry{Name: e.Name, Json: e.JSON} }
func entryFromProto(e *pb.Entry) Entry { return Entry{Name: e.Name, JSON: e.Json} }

func convert[A, B any](list []A, f func(A) B) []B {
	converted := make([]B, len(list))
	for i, item := range list {
		converted[i] = f(item)
	}
	return converted
}
