//go:build linux

package plugins

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

func TestAnyTMPDIRWorksAndIsLeftEmpty(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Servers(harness.Object{"s": harness.FixtureEntry(t)})
	short, err := os.MkdirTemp("", "")
	require.NoError(t, err)
	defer os.RemoveAll(short)
	for _, tmp := range []string{filepath.Join(short, strings.Repeat("long", 30)), filepath.Join(short, "a|b"), filepath.Join(short, "a é")} {
		require.NoError(t, os.Mkdir(tmp, 0o700))
		home.Env = append(home.Env, "TMPDIR="+tmp)
		home.OK("probe")
		require.NoError(t, os.Remove(tmp), "something was left in it")
	}
	for _, tmp := range []string{filepath.Join(short, "absent"), "relative", os.DevNull} {
		home.Env = append(home.Env, "TMPDIR="+tmp)
		home.OK("probe")
	}
}

func TestPluginLayerIsInvisible(t *testing.T) {
	onBothPaths(t, func(t *testing.T, home *harness.Home) {
		// These are what a host inherits when it is itself run by a plugin of some other program.
		home.Env = append(home.Env, "PLUGIN_PROTOCOL_VERSIONS=9", "PLUGIN_UNIX_SOCKET_DIR=/absent", "PLUGIN_CLIENT_CERT=x", "https_proxy=http://127.0.0.1:1")
		home.Servers(harness.Object{"s": harness.FixtureEntry(t)})
		result := home.Run("call", "s.env")
		assert.Zero(t, result.Exit)
		assert.Empty(t, result.Stderr)
		assert.Contains(t, result.Stdout, "HOME=")
		assert.NotRegexp(t, "PLUGIN|GOMAXPROCS", result.Stdout)
	})
}

func TestPluginInheritsNoSecrets(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "API_KEY=hidden", "no_proxy=example.test")
	home.OK("plugins", "install", thirdPartyScript(t, home, `env >"$HOME/env"`))
	assert.Contains(t, home.Read("env"), "no_proxy=example.test")
	assert.NotContains(t, home.Read("env"), "hidden")
}

func TestEveryHopCarriesLargeMessagesAndFullPipes(t *testing.T) {
	onBothPaths(t, func(t *testing.T, home *harness.Home) {
		address := harness.FreeAddress(t)
		harness.Listen(t, home.Program(harness.Fixture(t), "-http", address), address)
		home.OK("plugins", "install", thirdPartyScript(t, home, "head -c 300000 /dev/zero >&2"))
		home.Servers(harness.Object{
			"stdio": harness.FixtureEntry(t, "-flood", fmt.Sprint(256<<10)),
			"http":  harness.Object{"url": "http://" + address, "transport": "streamable-http"},
			"other": throughThirdParty(t),
		})
		text := strings.Repeat("0123456789abcdef", 8<<20/16)
		arguments := home.Write("arguments.json", `{"text":"`+text+`"}`)
		for _, server := range []string{"stdio", "http", "other"} {
			assert.True(t, home.OK("call", server+".echo", "--args", "@"+arguments) == text+"\n", server)
		}
	})
}

func TestOnePluginServesAllAndIsRestartedAfterACrash(t *testing.T) {
	onBothPaths(t, func(t *testing.T, home *harness.Home) {
		home.OK("plugins", "install", thirdPartyScript(t, home, ""))
		home.Servers(harness.Object{"a": harness.FixtureEntry(t), "b": harness.FixtureEntry(t), "other": throughThirdParty(t)})
		host := home.Start("proxy")
		client := host.Connect(&harness.Client{Version: harness.Legacy})
		a, other := client.Text("a__pid", "{}"), client.Text("other__pid", "{}")
		client.Text("b__pid", "{}")

		require.NoError(t, syscall.Kill(find(t, host, stdioPlugin), syscall.SIGKILL))
		harness.Eventually(t, "a new server", func() bool {
			reply := client.Call("a__pid", "{}")
			return reply.Error == nil && reply.Text() != a && !strings.Contains(string(reply.Result), "isError")
		})
		assert.Equal(t, other, client.Text("other__pid", "{}"))
	})
}

// The keeper's size depends on how few packages are initialised before it takes over.
func TestKeeperTakesOverEarly(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	keeper := home.Command()
	keeper.Args, keeper.Env = []string{"mcp-keeper"}, []string{"GODEBUG=inittrace=1"}
	trace := home.Wait(keeper).Stderr
	assert.Contains(t, trace, "init os @")
	assert.Less(t, strings.Count(trace, "\n"), 30, trace)
}
