//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// A load is what the callers ask of a proxy.
type load struct {
	name           string
	callers, bytes int
}

var loads = []load{{"1-caller", 1, 100}, {"16-callers", 16, 100}, {"1MB", 1, 1 << 20}}

// A contender runs a load for a while, and says how many calls were answered.
type contender struct {
	name string
	run  func(l load, until time.Time) (calls int, err error)
}

var lastCallID atomic.Int64

func rpc(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"%s","params":%s}`, lastCallID.Add(1), method, params)
}

func bigCall(tool string, size int) string {
	return rpc("tools/call", fmt.Sprintf(`{"name":"%s","arguments":{"bytes":%d}}`, tool, size))
}

const initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`

func initialize() string {
	return rpc("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
}

// checkAnswer costs little, so that the load generator does not hide the difference between proxies.
func checkAnswer(answer []byte, size int) error {
	if len(answer) < size || !bytes.Contains(answer[:min(len(answer), 400)], []byte(strings.Repeat("x", 100))) {
		return fmt.Errorf("a wrong answer: %.300s", answer)
	}
	return nil
}

// race gives each contender's median calls a second, over rounds that take turns so that drift hits all alike.
func race(b *testing.B, l load, contenders []contender) map[string]float64 {
	const rounds, length = 41, 80 * time.Millisecond
	rates := map[string][]float64{}
	for round := range rounds + 1 {
		for _, c := range contenders {
			began := time.Now()
			calls, err := c.run(l, began.Add(length))
			require.NoError(b, err, c.name)
			if round > 0 { // the first warms up
				rates[c.name] = append(rates[c.name], float64(calls)/time.Since(began).Seconds())
			}
		}
	}
	medians := map[string]float64{}
	for name, rates := range rates {
		medians[name] = median(rates)
	}
	return medians
}

// reportRace reports each rate, and the first contender's as a multiple of each other's.
func reportRace(b *testing.B, contenders []contender) {
	for _, l := range loads {
		b.Run(l.name, func(b *testing.B) {
			rates := race(b, l, contenders)
			for i, c := range contenders {
				b.ReportMetric(rates[c.name], c.name+"-calls/s")
				if i > 0 {
					b.ReportMetric(rates[contenders[0].name]/rates[c.name], "x-"+c.name)
				}
			}
		})
	}
}

// startOnStdio starts a proxy and opens a session. next gives each answer in turn, undecoded.
func startOnStdio(b *testing.B, proxy *exec.Cmd) (in io.WriteCloser, next func() ([]byte, error)) {
	in, _ = proxy.StdinPipe()
	pipe, _ := proxy.StdoutPipe()
	require.NoError(b, proxy.Start())
	out := bufio.NewReaderSize(pipe, 4<<20)
	next = func() ([]byte, error) {
		for {
			line, err := out.ReadSlice('\n')
			if err != nil || !bytes.Contains(line[:min(len(line), 60)], []byte(`"method"`)) {
				return line, err
			}
		}
	}
	fmt.Fprintln(in, initialize())
	_, err := next()
	require.NoError(b, err)
	fmt.Fprintln(in, initialized)
	return in, next
}

// overStdio keeps as many calls in flight on a proxy's stdin as there are callers.
func overStdio(b *testing.B, name, tool string, proxy *exec.Cmd) contender {
	in, next := startOnStdio(b, proxy)
	b.Cleanup(func() { _ = proxy.Wait() })
	return contender{name, func(l load, until time.Time) (calls int, err error) {
		for open := 0; ; open, calls = open-1, calls+1 {
			for ; open < l.callers && time.Now().Before(until); open++ {
				fmt.Fprintln(in, bigCall(tool, l.bytes))
			}
			if open == 0 {
				return calls, nil
			}
			answer, err := next()
			if err = errors.Join(err, checkAnswer(answer, l.bytes)); err != nil {
				return 0, err
			}
		}
	}}
}

// An httpCaller is one client, with a session and a connection of its own.
type httpCaller struct {
	url, session string
	transport    http.Transport
	body         bytes.Buffer
}

func (c *httpCaller) post(message string) ([]byte, error) {
	request, err := http.NewRequest(http.MethodPost, c.url, strings.NewReader(message))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-11-25"},
		"Authorization": {"Bearer " + benchToken},
	}
	if c.session != "" {
		request.Header.Set("Mcp-Session-Id", c.session)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if c.session == "" {
		c.session = response.Header.Get("Mcp-Session-Id")
	}
	c.body.Reset()
	_, err = io.Copy(&c.body, response.Body)
	return c.body.Bytes(), err
}

const benchToken = "bench-token"

func overHTTP(b *testing.B, name, tool, url string) contender {
	callers := make([]*httpCaller, 16)
	for i := range callers {
		callers[i] = &httpCaller{url: url}
		for _, message := range []string{initialize(), initialized} {
			_, err := callers[i].post(message)
			require.NoError(b, err, name)
		}
	}
	return contender{name, func(l load, until time.Time) (int, error) {
		var calls atomic.Int64
		var group errgroup.Group
		for _, caller := range callers[:l.callers] {
			group.Go(func() error {
				for ; time.Now().Before(until); calls.Add(1) {
					answer, err := caller.post(bigCall(tool, l.bytes))
					if err = errors.Join(err, checkAnswer(answer, l.bytes)); err != nil {
						return err
					}
				}
				return nil
			})
		}
		err := group.Wait()
		return int(calls.Load()), err
	}}
}
