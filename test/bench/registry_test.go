//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

type offlineCommand struct{ name, line string }

// offlineCommands are the commands that do not connect, as typed after "openclaw". Each writer changes the file.
var offlineCommands = []offlineCommand{
	{"list", "mcp list"},
	{"show", "mcp show --json"},
	{"status", "mcp status --verbose"},
	{"doctor", "mcp doctor"},
	{"add", "mcp add new --command sh --no-probe"},
	{"set", `mcp set new {"command":"sh"}`},
	{"configure", "mcp configure server-0 --timeout 20"},
	{"tools", "mcp tools server-0 --include search"},
	{"unset", "mcp unset server-0"},
	{"logout", "mcp logout server-1"},
	{"reload", "mcp reload"},
	{"config-get", "config get mcp.servers.server-0.command"},
	{"config-set", "config set mcp.sessionIdleTtlMs 0"},
}

// mixedServers is a third each of stdio servers, OAuth servers and servers with a literal token.
func mixedServers(n int) harness.Object {
	servers := harness.Object{}
	for i := range n {
		url, secret := fmt.Sprintf("https://host-%d.test/mcp", i), fmt.Sprintf("made-up-%d", i)
		servers[fmt.Sprint("server-", i)] = []harness.Object{
			{"command": "sh", "args": []string{"server.sh", "--port", fmt.Sprint(i)}, "env": harness.Object{"API_KEY": secret}},
			{"url": url, "transport": "streamable-http", "auth": "oauth", "toolFilter": harness.Object{"exclude": []string{"admin_*"}}},
			{"url": url, "transport": "streamable-http", "headers": harness.Object{"Authorization": "Bearer " + secret}},
		}[i%3]
	}
	return servers
}

// offlineTime is the median time of a command line, each run starting from the same config.
func offlineTime(b *testing.B, home *harness.Home, program, line string, servers, runs int) time.Duration {
	_, port, _ := net.SplitHostPort(harness.FreeAddress(b)) // so that neither program finds a Gateway
	config := harness.JSON(harness.Object{"gateway": harness.Object{"port": json.Number(port)}, "mcp": harness.Object{"servers": mixedServers(servers)}})
	return middleTime(runs, func() {
		home.Write(harness.ConfigFile, config)
		result := home.Wait(home.Program(program, strings.Fields(line)...))
		require.Zero(b, result.Exit, result.Stderr)
	})
}

// BenchmarkRegistryAgainstOpenClaw times each command that does not connect, at 50 servers.
func BenchmarkRegistryAgainstOpenClaw(b *testing.B) {
	const servers = 50
	theirHome, openclaw := harness.NewHome(b), harness.Tool(b, "openclaw")
	offlineTime(b, theirHome, openclaw, "mcp list", servers, 1) // its first run makes its database and caches
	for _, command := range offlineCommands {
		b.Run(command.name, func(b *testing.B) {
			ours := offlineTime(b, harness.NewHome(b), harness.Binary(b), command.line, servers, 21)
			theirs := offlineTime(b, theirHome, openclaw, command.line, servers, 3)
			b.ReportMetric(ours.Seconds()*1000, "clawmcp-ms")
			b.ReportMetric(theirs.Seconds()*1000, "openclaw-ms")
			b.ReportMetric(theirs.Seconds()/ours.Seconds(), "x-faster")
		})
	}
}

// BenchmarkRegistryGrowth times the same commands at 500 and 5,000 servers. A growth of 10 or less is linear.
func BenchmarkRegistryGrowth(b *testing.B) {
	// OpenClaw's audit covers far more than mcp, so the two are not compared.
	for _, command := range append(offlineCommands, offlineCommand{"security-audit", "security audit"}) {
		b.Run(command.name, func(b *testing.B) {
			small := offlineTime(b, harness.NewHome(b), harness.Binary(b), command.line, 500, 5)
			large := offlineTime(b, harness.NewHome(b), harness.Binary(b), command.line, 5000, 5)
			b.ReportMetric(small.Seconds()*1000, "ms-at-500")
			b.ReportMetric(large.Seconds()*1000, "ms-at-5000")
			b.ReportMetric(large.Seconds()/small.Seconds(), "x-growth")
		})
	}
}

// BenchmarkProbeOfSlowServers compares a probe of 20 servers that take 0.1 to 2 s to start with one of the slowest alone.
func BenchmarkProbeOfSlowServers(b *testing.B) {
	home, servers := harness.NewHome(b), harness.Object{}
	for i := 1; i <= 20; i++ {
		servers[fmt.Sprint("slow-", i)] = harness.FixtureEntry(b, "-delay", fmt.Sprintf("%dms", 100*i))
	}
	home.Servers(servers)
	home.OK("list") // builds the binary
	slowest := middleTime(3, func() { home.OK("probe", "slow-20") })
	all := middleTime(3, func() { home.OK("probe") })
	b.ReportMetric(slowest.Seconds(), "slowest-s")
	b.ReportMetric(all.Seconds(), "all-s")
	b.ReportMetric(all.Seconds()/slowest.Seconds(), "x-slowest")
}
