//go:build interop

package servers

import (
	"net"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

// everything prepares server-everything to listen on address alone; by itself it takes every interface.
func everything(t *testing.T, home *harness.Home, mode, address string) *exec.Cmd {
	_, port, _ := net.SplitHostPort(address)
	loopback := home.Write("loopback.cjs", `const {Server} = require("net"), listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) { return listen.call(this, port, "127.0.0.1", ...rest); };`)
	cmd := home.Program(harness.Tool(t, "mcp-server-everything"), mode)
	cmd.Env = append(cmd.Env, "PORT="+port, "NODE_OPTIONS=--require="+loopback)
	cmd.Path, cmd.Args = harness.Tool(t, "node"), []string{"node", harness.Tool(t, "mcp-server-everything"), mode}
	return cmd
}

func TestServerEverythingOnEachTransport(t *testing.T) {
	for transport, remote := range map[string]struct{ mode, path string }{
		"stdio": {}, "sse": {"sse", "/sse"}, "streamable-http": {"streamableHttp", "/mcp"},
	} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			home, address := harness.NewHome(t), harness.FreeAddress(t)
			var server *exec.Cmd
			if transport == "stdio" {
				home.OK("add", "ev", "--command", "mcp-server-everything")
			} else {
				server = everything(t, home, remote.mode, address)
				harness.Listen(t, server, address)
				home.OK("add", "ev", "--url", "http://"+address+remote.path, "--transport", transport)
			}
			assert.Contains(t, home.OK("probe", "--json"), `"ev__get-sum"`)
			assert.Contains(t, home.OK("describe", "ev"), "clawmcp call ev.get-sum a=1 b=1")
			assert.Equal(t, "The sum of 2 and 3.5 is 5.5.\n", home.OK("call", "ev.get-sum", "a=2", "b=3.5"))
			if server == nil {
				return
			}

			c := home.Start("proxy").Connect(&harness.Client{})
			assert.Equal(t, "Echo: before", c.Text("ev__echo", `{"message":"before"}`))
			require.NoError(t, server.Process.Kill())
			_, _ = server.Process.Wait()
			harness.Listen(t, everything(t, home, remote.mode, address), address)
			assert.Equal(t, "Echo: after a restart", c.Text("ev__echo", `{"message":"after a restart"}`))
		})
	}
}

func TestTheGoSDKFixtureInBothEras(t *testing.T) {
	for revision, mode := range map[string]string{harness.Legacy: "-stateless=false", harness.Modern: "-stateless=true"} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			home, address := harness.NewHome(t), harness.FreeAddress(t)
			harness.Listen(t, home.Program(harness.Tool(t, "everything-server"), "-http", address, mode), address)
			home.OK("add", "remote", "--url", "http://"+address+"/mcp", "--transport", "streamable-http")
			home.OK("add", "local", "--command", "everything-server", "--protocol", revision)
			for _, name := range []string{"remote", "local"} {
				assert.Contains(t, home.OK("probe", name, "--json"), `"protocolVersion": "`+revision+`"`)
				assert.Contains(t, home.OK("call", name+".test_simple_text"), "simple text response")
				assert.Contains(t, home.OK("call", name+".test_x_mcp_header", "region=Zürich"), "Zürich")
			}
		})
	}
}
