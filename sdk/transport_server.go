package sdk

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/clawmcp/clawmcp/sdk/frame"
	pb "github.com/clawmcp/clawmcp/sdk/proto/clawmcp/plugin/v1"
)

// A transportServer is the plugin's side of the Transport service.
type transportServer struct {
	pb.UnimplementedTransportServer
	transport Transport
	host      *lifeline
}

func (s *transportServer) Connect(stream pb.Transport_ConnectServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	open, control := first.GetOpen(), &sender{write: stream.Send}
	if open.GetTarget() == nil {
		return errors.New("a connection must begin with open")
	}
	defer control.stop()
	opening, opened := context.WithCancel(stream.Context())
	conn, err := s.transport.Connect(opening, targetFromProto(open.Target), control)
	opened()
	if err != nil {
		return control.send(failurePacket(asFailure(err, Unreachable)))
	}
	closeConn := sync.OnceFunc(func() { conn.Close() })
	context.AfterFunc(stream.Context(), closeConn)
	cause := s.carry(conn, closeConn, open.Ticket, stream, control)
	closeConn()
	if errors.Is(cause, io.EOF) {
		cause = errors.New("the server closed the connection")
	}
	return control.send(&pb.Packet{Body: &pb.Packet_Closed{Closed: &pb.Closed{Cause: text(cause.Error())}}})
}

// carry moves frames on the fastest path that the host offers, and says why the connection ended.
func (s *transportServer) carry(conn Conn, closeConn func(), ticket uint64, stream pb.Transport_ConnectServer, control *sender) error {
	announce := func(path pb.Opened_Path) {
		_ = control.send(&pb.Packet{Body: &pb.Packet_Opened{Opened: &pb.Opened{Path: path}}})
	}
	if ticket == 0 {
		announce(pb.Opened_STREAM)
		return relay(conn, closeConn, stream.Recv, control)
	}
	if server, ok := conn.(*process); ok && server.unused() {
		if err := s.host.give(ticket, server.pipes); err != nil {
			return err
		}
		announce(pb.Opened_LINES)
		go func() {
			_, _ = stream.Recv() // the host's end of the stream
			closeConn()
		}()
		return server.wait()
	}
	near, far, err := newPipes()
	if err != nil {
		return err
	}
	defer near.close()
	if err := s.host.give(ticket, far); err != nil {
		return err
	}
	announce(pb.Opened_PACKETS)
	hangUp := func() {
		near.w.Close() // the host may have stopped reading
		closeConn()
	}
	return relay(conn, hangUp, packetsFrom(near.r), &sender{write: func(p *pb.Packet) error {
		data, err := delimit(p)
		if err == nil {
			_, err = near.w.Write(data)
		}
		return err
	}})
}

// relay copies frames between the host and conn until conn ends.
func relay(conn Conn, closeConn func(), receive func() (*pb.Packet, error), host *sender) error {
	go func() {
		defer closeConn()
		for packet, err := receive(); err == nil; packet, err = receive() {
			if packet.GetFrame() == nil {
				continue
			}
			f, _ := unpack(packet)
			if err := conn.Write(f); err != nil {
				_ = host.send(failurePacket(lost(f, err, Broken)))
			}
		}
	}()
	for {
		f, err := conn.Read()
		if size := len(f.JSON); size > MaxFrame {
			err = frame.TooLarge(f.JSON[:1<<10], f.JSON[size-1<<10:], MaxFrame)
		}
		// A failed send means that the host has gone, which closes conn.
		if failure, ok := costsOne(err); ok {
			_ = host.send(failurePacket(failure))
		} else if err == nil {
			_ = host.send(framePacket(f))
		} else {
			return err
		}
	}
}

// A sender lets several goroutines send packets. As a writer it sends the server's stderr.
type sender struct {
	mu    sync.Mutex
	write func(*pb.Packet) error
}

func (s *sender) send(p *pb.Packet) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.write(p)
}

func (s *sender) Write(text []byte) (int, error) {
	return len(text), s.send(&pb.Packet{Body: &pb.Packet_Stderr{Stderr: bytes.Clone(text)}})
}

// stop refuses later packets, as a stream may not be used once its handler has returned.
func (s *sender) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write = func(*pb.Packet) error { return io.ErrClosedPipe }
}
