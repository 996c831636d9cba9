package sdk

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/clawmcp/clawmcp/sdk/frame"
	pb "github.com/clawmcp/clawmcp/sdk/proto/clawmcp/plugin/v1"
)

// delimit encodes a packet after its length.
func delimit(p *pb.Packet) ([]byte, error) {
	size := proto.Size(p)
	data := protowire.AppendVarint(make([]byte, 0, size+5), uint64(size))
	return proto.MarshalOptions{UseCachedSize: true}.MarshalAppend(data, p)
}

// packetsFrom reads what delimit wrote.
func packetsFrom(r io.Reader) func() (*pb.Packet, error) {
	in := bufio.NewReaderSize(frame.Direct(r), 64<<10)
	return func() (*pb.Packet, error) {
		p := new(pb.Packet)
		return p, protodelim.UnmarshalOptions{MaxSize: 2 * MaxFrame}.UnmarshalFrom(in, p)
	}
}

func framePacket(f Frame) *pb.Packet {
	return &pb.Packet{Body: &pb.Packet_Frame{Frame: &pb.Frame{
		Json: f.JSON, Headers: convertMap[[]byte](f.Headers), Token: text(f.Token), Related: f.Related,
	}}}
}

func failurePacket(f *Failure) *pb.Packet {
	return &pb.Packet{Body: &pb.Packet_Failure{Failure: &pb.Failure{
		Id: f.ID, Reason: pb.Failure_Reason(f.Reason), Status: int32(f.Status),
		Challenge: text(f.Challenge), Detail: text(f.Detail), Body: f.Body,
	}}}
}

// unpack gives a frame or failure packet as [Conn.Read] would.
func unpack(p *pb.Packet) (Frame, error) {
	if f := p.GetFailure(); f != nil {
		return Frame{}, &Failure{ID: f.Id, Reason: Reason(f.Reason), Status: int(f.Status), Challenge: f.Challenge, Detail: f.Detail, Body: f.Body}
	}
	f := p.GetFrame()
	return Frame{JSON: f.GetJson(), Headers: convertMap[string](f.GetHeaders()), Token: f.GetToken(), Related: f.GetRelated()}, nil
}

func targetToProto(t Target) *pb.Target {
	return &pb.Target{
		Name: text(t.Name), Command: []byte(t.Command), Args: convertAll[[]byte](t.Args), Env: convertAll[[]byte](t.Env), Dir: []byte(t.Dir),
		Url: []byte(t.URL), Headers: convertMap[[]byte](t.Headers), Insecure: t.Insecure, ClientCert: []byte(t.ClientCert), ClientKey: []byte(t.ClientKey),
		Token: text(t.Token), ConnectTimeoutMs: t.ConnectTimeout.Milliseconds(), Config: t.Config,
	}
}

func targetFromProto(t *pb.Target) Target {
	return Target{
		Name: t.Name, Command: string(t.Command), Args: convertAll[string](t.Args), Env: convertAll[string](t.Env), Dir: string(t.Dir),
		URL: string(t.Url), Headers: convertMap[string](t.Headers), Insecure: t.Insecure, ClientCert: string(t.ClientCert), ClientKey: string(t.ClientKey),
		Token: t.Token, ConnectTimeout: time.Duration(t.ConnectTimeoutMs) * time.Millisecond, Config: t.Config,
	}
}

// text makes s fit a protobuf string, which must be UTF-8.
func text(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func convertAll[To, From string | []byte](values []From) (converted []To) {
	for _, value := range values {
		converted = append(converted, To(value))
	}
	return converted
}

func convertMap[To, From string | []byte](values map[string]From) map[string]To {
	if len(values) == 0 {
		return nil
	}
	converted := make(map[string]To, len(values))
	for key, value := range values {
		converted[text(key)] = To(value)
	}
	return converted
}

// costsOne gives err as a Failure if it costs one message and not the connection.
func costsOne(err error) (*Failure, bool) {
	if large, ok := errors.AsType[*frame.TooLargeError](err); ok {
		return &Failure{ID: large.ID, Reason: TooLarge, Detail: large.Error()}, true
	}
	return errors.AsType[*Failure](err)
}

// asFailure gives any error as a Failure.
func asFailure(err error, otherwise Reason) *Failure {
	if failure, ok := costsOne(err); ok {
		return failure
	}
	return &Failure{Reason: otherwise, Detail: err.Error()}
}

// lost reports that f was not sent, naming its id if it is a request.
func lost(f Frame, err error, otherwise Reason) *Failure {
	failure := *asFailure(err, otherwise)
	if m, _ := frame.Parse(f.JSON); m.IsRequest() && failure.ID == nil {
		failure.ID = m.ID
	}
	return &failure
}
