package sdk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/clawmcp/clawmcp/sdk/frame"
	pb "github.com/clawmcp/clawmcp/sdk/proto/clawmcp/plugin/v1"
)

// closeLimit is how long closing waits for a plugin to say that all has ended.
const closeLimit = 3 * time.Second

// ErrClosed is the end of a connection that the host closed.
var ErrClosed = errors.New("the connection was closed")

// Connect opens a connection through a transport plugin.
//
// The Conn's Write is safe for concurrent use, never blocks and keeps no bytes. Its error means that
// nothing was sent: a [*Failure] if the connection goes on, and any other if it has ended.
// When Read gives its last error, all of the server's stderr has been written.
// Close waits until the server's processes have ended.
func (in *Instance) Connect(ctx context.Context, target Target, stderr io.Writer) (Conn, error) {
	ticket := in.lifeline.newTicket()
	defer in.lifeline.forget(ticket)
	life, cancel := context.WithCancel(context.Background())
	keep := context.AfterFunc(ctx, cancel)

	c := &remote{plugin: in, stderr: stderr, cancel: cancel, inbox: make(chan *pb.Packet), closing: make(chan struct{}), ended: make(chan struct{})}
	path, err := c.open(life, target, ticket)
	if err == nil {
		err = c.attach(life, path, ticket)
	}
	if !keep() {
		err = fmt.Errorf("%w, through plugin %s", context.Cause(ctx), in.name)
	}
	if err != nil {
		cancel()
		c.pipes.close()
		return nil, err
	}
	go c.control()
	return c, nil
}

// A remote is the host's side of a connection.
type remote struct {
	plugin *Instance
	stream pb.Transport_ConnectClient
	cancel func()
	stderr io.Writer

	pipes pipes           // unset when frames use the stream
	inbox chan *pb.Packet // frames and failures from the stream
	read  func() (Frame, error)
	write func(*frame.Writer, Frame) error
	out   *frame.Writer

	mu      sync.RWMutex // orders writes before the start of closing
	closing chan struct{}
	once    sync.Once
	closed  atomic.Bool // Close came before any other ending
	ended   chan struct{}
	end     error // set before ended is closed
}

func (c *remote) open(ctx context.Context, target Target, ticket uint64) (pb.Opened_Path, error) {
	var err error
	if c.stream, err = pb.NewTransportClient(c.plugin.conn).Connect(ctx); err != nil {
		return 0, c.plugin.explain(err)
	}
	// If this fails, the next Recv has the cause.
	_ = c.stream.Send(&pb.Packet{Body: &pb.Packet_Open{Open: &pb.Open{Target: targetToProto(target), Ticket: ticket}}})
	packet, err := c.receive()
	switch {
	case err != nil:
		return 0, err
	case packet.GetOpened() != nil:
		return packet.GetOpened().Path, nil
	case packet.GetFailure() != nil:
		_, err = unpack(packet)
		return 0, err
	}
	return 0, fmt.Errorf("plugin %s sent a frame before it opened the connection", c.plugin.name)
}

// receive returns the stream's next packet, after writing any stderr that comes first.
func (c *remote) receive() (*pb.Packet, error) {
	for {
		packet, err := c.stream.Recv()
		if err != nil {
			return nil, c.plugin.explain(err)
		}
		switch body := packet.Body.(type) {
		case *pb.Packet_Stderr:
			_, _ = c.stderr.Write(body.Stderr)
		case *pb.Packet_Closed:
			return nil, errors.New(body.Closed.Cause)
		case *pb.Packet_Opened, *pb.Packet_Frame, *pb.Packet_Failure:
			return packet, nil
		}
	}
}

// attach sets up the path that the plugin chose for frames.
func (c *remote) attach(ctx context.Context, path pb.Opened_Path, ticket uint64) (err error) {
	if path == pb.Opened_STREAM {
		c.read, c.write, c.out = c.readInbox, writePacket, frame.NewWriter(streamWriter{c.stream}, queueLimit)
		return nil
	}
	if c.pipes, err = c.plugin.lifeline.take(ctx, ticket); err != nil {
		return c.plugin.explain(err)
	}
	c.out = frame.NewWriter(c.pipes.w, queueLimit)
	if path == pb.Opened_LINES {
		c.read, c.write = linesFrom(c.pipes.r), writeLine
		return nil
	}
	next := packetsFrom(draining(c.pipes.r))
	c.write, c.read = writePacket, func() (Frame, error) {
		packet, err := next()
		if err != nil {
			return Frame{}, err
		}
		return unpack(packet)
	}
	return nil
}

// control follows the stream to its end.
func (c *remote) control() {
	packet, err := c.receive()
	for ; err == nil; packet, err = c.receive() {
		select {
		case c.inbox <- packet:
		case <-c.closing:
		}
	}
	c.end = err
	close(c.ended)
	c.pipes.w.Close()
	finishDraining(c.pipes.r)
}

func (c *remote) readInbox() (Frame, error) {
	select {
	case packet := <-c.inbox:
		return unpack(packet)
	case <-c.ended:
		return Frame{}, io.EOF
	}
}

func (c *remote) Read() (Frame, error) {
	f, err := c.read()
	if _, failure := costsOne(err); err == nil || failure {
		return f, err
	}
	c.shut()
	c.pipes.close()
	if c.closed.Load() {
		return Frame{}, ErrClosed
	}
	return Frame{}, c.end
}

func (c *remote) Write(f Frame) error {
	if len(f.JSON) > MaxFrame {
		return lost(f, &frame.TooLargeError{Limit: MaxFrame}, TooLarge)
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	if isClosed(c.ended) {
		return c.end
	}
	if c.closed.Load() {
		return ErrClosed
	}
	if isClosed(c.closing) {
		return nil // Read is about to say why
	}
	err := c.write(c.out, f)
	if errors.Is(err, frame.ErrFull) {
		return lost(f, err, Unreachable)
	}
	if err != nil {
		go c.shut() // the far end is closed; Read will say why
	}
	return nil
}

func (c *remote) Close() error {
	if !isClosed(c.closing) {
		c.closed.Store(true)
	}
	c.shut()
	c.pipes.close()
	return nil
}

// shut ends our half of the connection and waits for the plugin to end the other.
func (c *remote) shut() {
	c.once.Do(func() {
		c.mu.Lock()
		close(c.closing)
		c.mu.Unlock()
		ctx, cancel := context.WithTimeout(context.Background(), flushLimit)
		defer cancel()
		stuck := errors.Is(c.out.Flush(ctx), context.DeadlineExceeded)
		c.pipes.w.Close()
		if !stuck || c.pipes.w != nil { // CloseSend may not overlap a Send
			_ = c.stream.CloseSend()
			closedWithin(closeLimit, c.ended)
		}
		c.cancel()
		<-c.ended
	})
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func writePacket(out *frame.Writer, f Frame) error {
	data, err := delimit(framePacket(f))
	if err != nil {
		return err
	}
	return out.Write(data)
}

// A streamWriter sends delimited packets on a gRPC stream, so that one queue serves every path.
type streamWriter struct{ stream pb.Transport_ConnectClient }

func (w streamWriter) Write(batch []byte) (int, error) {
	for rest := batch; len(rest) > 0; {
		encoded, size := protowire.ConsumeBytes(rest)
		packet := new(pb.Packet)
		packet.ProtoReflect().SetUnknown(encoded) // sent as it is, with no second encoding
		if err := w.stream.Send(packet); err != nil {
			return len(batch) - len(rest), err
		}
		rest = rest[size:]
	}
	return len(batch), nil
}
