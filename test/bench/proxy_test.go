//go:build bench

package bench

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

func baseline(b *testing.B) string { return harness.Build(b, "test/bench/baseline") }
func relay(b *testing.B) string    { return harness.Build(b, "test/bench/relay") }

// fixtureHome has one instant stdio server, "fx", beside any others.
func fixtureHome(b *testing.B, others harness.Object) *harness.Home {
	home := harness.NewHome(b)
	others["fx"] = harness.FixtureEntry(b)
	home.Servers(others)
	return home
}

func mcporterConfig(home *harness.Home, entry harness.Object) {
	home.Write("config/mcporter.json", harness.JSON(harness.Object{"imports": []string{}, "mcpServers": harness.Object{"fx": entry}}))
}

func BenchmarkProxyOnStdio(b *testing.B) {
	home := fixtureHome(b, harness.Object{})
	reportRace(b, []contender{
		overStdio(b, "clawmcp", "fx__big", home.Command("proxy")),
		overStdio(b, "baseline", "fx__big", home.Program(baseline(b), harness.Fixture(b))),
		overStdio(b, "relay", "big", home.Program(relay(b), harness.Fixture(b))),
	})
}

// BenchmarkProxyOnHTTP also runs each peer in BENCH_PEERS, a list of NAME,TOOL,URL with spaces between.
// Such a peer must serve build/fixture, whose tool "big" it calls TOOL.
func BenchmarkProxyOnHTTP(b *testing.B) {
	home := fixtureHome(b, harness.Object{})
	listen := func(name, tool, program string, args func(address string) []string) contender {
		address := harness.FreeAddress(b)
		harness.Listen(b, home.Program(program, args(address)...), address)
		return overHTTP(b, name, tool, "http://"+address+"/mcp")
	}
	plain := func(address string) []string { return []string{"-http", address, harness.Fixture(b)} }
	mcporterConfig(home, harness.Object{"command": harness.Fixture(b), "lifecycle": "keep-alive"})
	defer func() { home.Wait(home.Program(harness.Tool(b, "mcporter"), "daemon", "stop")) }()
	contenders := []contender{
		overHTTP(b, "clawmcp", "fx__big", home.Serve("proxy", "--token-file", home.Write("token", benchToken)).URL),
		listen("relay", "big", relay(b), plain),
		listen("baseline", "fx__big", baseline(b), plain),
		listen("mcporter", "fx__big", harness.Tool(b, "mcporter"), func(address string) []string {
			_, port, _ := net.SplitHostPort(address)
			return []string{"serve", "--http", port}
		}),
	}
	for peer := range strings.FieldsSeq(os.Getenv("BENCH_PEERS")) {
		parts := strings.SplitN(peer, ",", 3)
		require.Len(b, parts, 3, "a peer is NAME,TOOL,URL")
		contenders = append(contenders, overHTTP(b, parts[0], parts[1], parts[2]))
	}
	reportRace(b, contenders)
}

// BenchmarkProxyToRemote has stdio in front and a server on loopback behind.
func BenchmarkProxyToRemote(b *testing.B) {
	for transport, remote := range map[string]struct{ path, scheme string }{"streamable-http": {"/mcp", ""}, "sse": {"/sse", "sse:"}} {
		b.Run(transport, func(b *testing.B) {
			home, address := harness.NewHome(b), harness.FreeAddress(b)
			harness.Listen(b, home.Program(harness.Fixture(b), "-http", address, "-era", "legacy"), address)
			url := "http://" + address + remote.path
			home.Servers(harness.Object{"fx": harness.Object{"url": url, "transport": transport}})
			reportRace(b, []contender{
				overStdio(b, "clawmcp", "fx__big", home.Command("proxy")),
				overStdio(b, "baseline", "fx__big", home.Program(baseline(b), remote.scheme+url)),
			})
		})
	}
}

// BenchmarkProxyBesideBrokenServers keeps calling a hung and a crashing server, among 50, while another is timed.
func BenchmarkProxyBesideBrokenServers(b *testing.B) {
	proxy := func(name string, broken bool) contender {
		servers := harness.Object{}
		for i := range 49 {
			servers[fmt.Sprint("s", i)] = harness.FixtureEntry(b)
		}
		if broken {
			servers["s0"], servers["s1"] = harness.FixtureEntry(b, "-delay", "1h"), harness.FixtureEntry(b, "-exit", "1")
		}
		url := fixtureHome(b, servers).Serve("proxy", "--no-auth").URL
		other := (&harness.Client{}).HTTP(b, url)
		other.Tools()
		go func() {
			for b.Context().Err() == nil {
				for _, tool := range []string{"s0__echo", "s1__echo"} {
					go func() { _, _ = other.Try(b.Context(), "tools/call", `{"name":"`+tool+`"}`) }()
				}
				time.Sleep(100 * time.Millisecond)
			}
		}()
		return overHTTP(b, name, "fx__big", url)
	}
	reportRace(b, []contender{proxy("with-broken", true), proxy("all-healthy", false)})
}

// BenchmarkProxyFirstList times a new proxy from its spawn to its first tools/list, without the cache and with it.
func BenchmarkProxyFirstList(b *testing.B) {
	for _, set := range []struct {
		name          string
		count, rounds int
		entry         harness.Object
	}{
		{"50-go-servers", 50, 11, harness.FixtureEntry(b)},
		{"500-go-servers", 500, 3, harness.FixtureEntry(b)},
		{"50-node-servers", 50, 3, harness.Object{"command": "mcp-server-memory"}},
	} {
		b.Run(set.name, func(b *testing.B) {
			home, servers := harness.NewHome(b), harness.Object{}
			for i := range set.count {
				servers[fmt.Sprint("s", i)] = set.entry
			}
			home.Servers(servers)
			var colds, warms []time.Duration
			for range set.rounds {
				home.OK("reload") // drops the cache
				colds = append(colds, firstList(b, home, set.count, false))
				for range 3 {
					warms = append(warms, firstList(b, home, set.count, true))
				}
			}
			cold, warm := median(colds), median(warms)
			b.ReportMetric(cold.Seconds()*1e3, "starting-ms")
			b.ReportMetric(warm.Seconds()*1e3, "cached-ms")
			b.ReportMetric(float64(cold)/float64(warm), "x-starting")
		})
	}
}

var toolPrefix = regexp.MustCompile(`"name":"s\d+__`)

// firstList is the time until the last byte of a list that has every server's tools.
func firstList(b *testing.B, home *harness.Home, servers int, cached bool) time.Duration {
	proxy, began := home.Command("proxy"), time.Now()
	in, next := startOnStdio(b, proxy)
	for ; ; time.Sleep(100 * time.Millisecond) {
		fmt.Fprintln(in, rpc("tools/list", `{}`))
		list, err := next()
		took := time.Since(began)
		require.NoError(b, err)
		if len(slices.Compact(toolPrefix.FindAllString(string(list), -1))) == servers {
			require.Equal(b, cached, len(harness.Below(proxy.Process.Pid)) == 0, "the cache starts nothing")
			in.Close()
			require.NoError(b, proxy.Wait())
			return took
		}
		require.False(b, cached)
	}
}

// BenchmarkCall times one command that starts a Go server and calls it.
func BenchmarkCall(b *testing.B) {
	for name, call := range map[string]struct{ server, tool, argument, want string }{
		"go-sdk-server": {harness.Tool(b, "everything-server"), "fx.test_x_mcp_header", "region=north", "north"},
		"8MB-result":    {harness.Fixture(b), "fx.big", "bytes=8000000", "xxxx"},
	} {
		b.Run(name, func(b *testing.B) {
			home := harness.NewHome(b)
			home.Servers(harness.Object{"fx": harness.Object{"command": call.server}})
			mcporterConfig(home, harness.Object{"command": call.server})
			timeOf := func(program string) time.Duration {
				return middleTime(11, func() {
					result := home.Wait(home.Program(program, "call", call.tool, call.argument))
					require.True(b, result.Exit == 0 && strings.Contains(result.Stdout, call.want), result.Stderr)
				})
			}
			ours, theirs := timeOf(harness.Binary(b)), timeOf(harness.Tool(b, "mcporter"))
			b.ReportMetric(ours.Seconds()*1e3, "clawmcp-ms")
			b.ReportMetric(theirs.Seconds()*1e3, "mcporter-ms")
			b.ReportMetric(float64(theirs)/float64(ours), "x-mcporter")
		})
	}
}
