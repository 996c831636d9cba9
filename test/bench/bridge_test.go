//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

// BenchmarkServe sets `clawmcp serve` beside `openclaw mcp serve`, on one real Gateway.
func BenchmarkServe(b *testing.B) {
	g := harness.StartGateway(b)
	ours, reference := harness.Binary(b), harness.Tool(b, "openclaw")

	b.Run("Start", func(b *testing.B) {
		ourTime, ourMemory := bridgeStart(b, g, ours, 15)
		theirTime, theirMemory := bridgeStart(b, g, reference, 3)
		b.ReportMetric(ourTime.Seconds()*1e3, "ms")
		b.ReportMetric(theirTime.Seconds()*1e3, "reference-ms")
		b.ReportMetric(float64(theirTime)/float64(ourTime), "x-faster")
		b.ReportMetric(float64(ourMemory)/(1<<20), "MiB")
		b.ReportMetric(float64(theirMemory)/(1<<20), "reference-MiB")
		b.ReportMetric(float64(theirMemory)/float64(ourMemory), "x-smaller")
	})
	b.Run("Events", func(b *testing.B) {
		measure := func(program string) (push, wait time.Duration, rate float64) {
			r := newReplay(b, g, program)
			defer r.stop()
			r.flood(5000) // warms up the reference's compiler
			return r.delay(false), r.delay(true), r.flood(20_000)
		}
		ourPush, ourWait, ourRate := measure(ours)
		theirPush, theirWait, theirRate := measure(reference)
		for name, delays := range map[string][2]time.Duration{"push": {ourPush, theirPush}, "wait": {ourWait, theirWait}} {
			b.ReportMetric(delays[0].Seconds()*1e6, name+"-µs")
			b.ReportMetric(delays[1].Seconds()*1e6, name+"-reference-µs")
			b.ReportMetric(float64(delays[1])/float64(delays[0]), name+"-x-faster")
		}
		b.ReportMetric(ourRate, "events/s")
		b.ReportMetric(theirRate, "reference-events/s")
		b.ReportMetric(ourRate/theirRate, "x-events/s")
	})
	b.Run("Memory", func(b *testing.B) {
		r := newReplay(b, g, ours)
		defer r.stop()
		r.flood(20_000) // fills the queue and the memory for repeats
		early := harness.PeakMemory(b, r.cmd.Process.Pid)
		r.flood(80_000)
		late := harness.PeakMemory(b, r.cmd.Process.Pid)
		b.ReportMetric(float64(early)/(1<<20), "MiB-at-20k")
		b.ReportMetric(float64(late)/(1<<20), "MiB-at-100k")
		require.Less(b, late, early*3/2, "memory grows with the number of events")
	})
}

// A bridgeRun is a bridge that has answered conversations_list. Its client only looks for text, so that it costs little.
type bridgeRun struct {
	b   *testing.B
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func runBridge(b *testing.B, home *harness.Home, program, url, tokenFile string) bridgeRun {
	cmd := home.Program(program, "mcp", "serve", "--url", url, "--token-file", tokenFile)
	in, err := cmd.StdinPipe()
	require.NoError(b, err)
	out, err := cmd.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, cmd.Start())
	r := bridgeRun{b, cmd, in, bufio.NewReaderSize(out, 1<<20)}
	r.send(`"id":"hello","method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	r.until("serverInfo")
	r.send(`"method":"notifications/initialized"`)
	r.send(`"id":"list","method":"tools/call","params":{"name":"conversations_list","arguments":{}}`)
	require.Contains(b, string(r.until(`"id":"list"`)), "conversations: 3")
	return r
}

func (r bridgeRun) send(members string) {
	_, err := io.WriteString(r.in, `{"jsonrpc":"2.0",`+members+"}\n")
	require.NoError(r.b, err)
}

// until returns the next line that holds text.
func (r bridgeRun) until(text string) []byte {
	for {
		line, err := r.out.ReadSlice('\n')
		if err != nil {
			require.NoError(r.b, err, "waiting for %s", text)
		}
		if bytes.Contains(line, []byte(text)) {
			return line
		}
	}
}

func (r bridgeRun) stop() {
	r.in.Close()
	require.NoError(r.b, r.cmd.Wait())
}

// bridgeStart is the median time from spawn to the first list, and the memory then. A first run warms the caches.
func bridgeStart(b *testing.B, g *harness.Gateway, program string, runs int) (time.Duration, int) {
	home := harness.NewHome(b)
	var times []time.Duration
	var sizes []int
	for range runs + 1 {
		began := time.Now()
		r := runBridge(b, home, program, g.URL, g.TokenFile)
		times, sizes = append(times, time.Since(began)), append(sizes, harness.Memory(b, r.cmd.Process.Pid))
		r.stop()
	}
	return slices.Sorted(slices.Values(times[1:]))[runs/2], slices.Sorted(slices.Values(sizes[1:]))[runs/2]
}

// A replay feeds a bridge copies of an event that the real Gateway has just sent, each under a new id.
type replay struct {
	bridgeRun
	relay     *harness.Relay
	frame, id []byte
	sent      int
}

func newReplay(b *testing.B, g *harness.Gateway, program string) *replay {
	var captured atomic.Pointer[[]byte]
	relay := &harness.Relay{Pass: func(_ bool, frame []byte) bool {
		if bytes.Contains(frame, []byte(`"event":"session.message"`)) && bytes.Contains(frame, []byte(`"role":"user"`)) {
			captured.Store(&frame)
		}
		return true
	}}
	r := &replay{relay: relay, bridgeRun: runBridge(b, harness.NewHome(b), program, relay.Start(b, g.URL).URL, g.TokenFile)}
	g.Say(b, "guest", "a message of the usual length, to be replayed")
	r.until(harness.ClaudeChannel)
	event := harness.Decode[struct{ Payload json.RawMessage }](b, *captured.Load())
	r.id = []byte(harness.Decode[struct{ MessageID string }](b, event.Payload).MessageID)
	r.frame = fmt.Appendf(nil, `{"type":"event","event":"session.message","payload":%s}`, event.Payload)
	return r
}

func replayID(n int) string { return fmt.Sprintf("%036d", n) }

func (r *replay) next() []byte {
	r.sent++
	return bytes.ReplaceAll(r.frame, r.id, []byte(replayID(r.sent)))
}

// flood is how many events a second reach the client. Each must, and in order.
func (r *replay) flood(events int) float64 {
	first, began, done := r.sent+1, time.Now(), make(chan struct{})
	go func() {
		defer close(done)
		for range events {
			r.relay.Inject(r.next())
		}
	}()
	for n := range events {
		if line := r.until(harness.ClaudeChannel); !bytes.Contains(line, []byte(replayID(first+n))) {
			r.b.Fatalf("event %d is missing; got %s", first+n, line)
		}
	}
	<-done
	return float64(events) / time.Since(began).Seconds()
}

// delay is the median time from an event's sending until the client has it: pushed, or as the answer to an open events_wait.
func (r *replay) delay(wait bool) time.Duration {
	delays := make([]time.Duration, 1001)
	for i := range delays {
		frame, want := r.next(), harness.ClaudeChannel
		if wait { // the captured message and the agent's answer took the first two cursors
			want = `"id":"wait"`
			r.send(fmt.Sprintf(`"id":"wait","method":"tools/call","params":{"name":"events_wait","arguments":{"after_cursor":%d}}`, r.sent+1))
		}
		time.Sleep(2 * time.Millisecond)
		began := time.Now()
		r.relay.Inject(frame)
		line := r.until(want)
		delays[i] = time.Since(began)
		require.Contains(r.b, string(line), replayID(r.sent))
	}
	// The last push may follow the last answer.
	r.relay.Inject(r.next())
	r.until(`"message_id":"` + replayID(r.sent))
	slices.Sort(delays)
	return delays[len(delays)/2]
}
