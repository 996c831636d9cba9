//go:build interop

// Package transports runs the transports against servers, and a TLS stack, that others wrote.
package transports

import (
	"net"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

type remote struct{ transport, mode, path string }

func onEachRemote(t *testing.T, test func(*testing.T, *harness.Home, remote)) {
	for _, r := range []remote{{"sse", "sse", "/sse"}, {"streamable-http", "streamableHttp", "/mcp"}} {
		for path, stream := range map[string]string{"descriptors": "", "stream": "1"} {
			t.Run(r.transport+"/"+path, func(t *testing.T) {
				home := harness.NewHome(t)
				home.Env = append(home.Env, "CLAWMCP_PLUGIN_STREAM="+stream)
				test(t, home, r)
			})
		}
	}
}

// onLoopback makes a Node server that names no host listen on loopback alone.
const onLoopback = `const { Server } = require("node:net"), listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) { return listen.call(this, port, "127.0.0.1", ...rest); };`

func startEverything(t *testing.T, home *harness.Home, r remote, address string) *exec.Cmd {
	server := home.Program(harness.Tool(t, "node"), "--require", home.Write("loopback.cjs", onLoopback), harness.Tool(t, "mcp-server-everything"), r.mode)
	server.Env = append([]string{"PORT=" + port(address)}, server.Env...)
	harness.Listen(t, server, address)
	return server
}

func port(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

func TestCallGoesThroughAfterTheServerRestarts(t *testing.T) {
	onEachRemote(t, func(t *testing.T, home *harness.Home, r remote) {
		address := harness.FreeAddress(t)
		server := startEverything(t, home, r, address)
		home.Servers(harness.Object{"s": harness.Object{"url": "http://" + address + r.path, "transport": r.transport}})
		client := home.Start("proxy").Connect(&harness.Client{})
		assert.Equal(t, "Echo: before", client.Text("s__echo", `{"message":"before"}`))

		require.NoError(t, server.Process.Kill())
		_ = server.Wait()
		startEverything(t, home, r, address)
		assert.Equal(t, "Echo: after", client.Text("s__echo", `{"message":"after"}`))
	})
}

// terminator is OpenSSL, by way of Node, demanding a client certificate in front of a plain server.
const terminator = `const [front, back] = process.argv.slice(2), read = require("node:fs").readFileSync;
const options = { cert: read("server.crt"), key: read("server.key"), ca: read("ca.crt"), requestCert: true, rejectUnauthorized: true };
require("node:tls").createServer(options, (outer) => {
  const inner = require("node:net").connect(back, "127.0.0.1");
  require("node:stream").pipeline(outer, inner, outer, () => {});
}).listen(front, "127.0.0.1");`

func TestMutualTLSAgainstOpenSSL(t *testing.T) {
	onEachRemote(t, func(t *testing.T, home *harness.Home, r remote) {
		ca, back := home.Authority("ca"), harness.FreeAddress(t)
		ca.Issue("server")
		me := ca.Issue("me")
		startEverything(t, home, r, back)
		front := harness.FreeAddress(t)
		harness.Listen(t, home.Program(harness.Tool(t, "node"), home.Write("tls.cjs", terminator), port(front), port(back)), front)

		add := []string{"add", "s", "--url", "https://" + front + r.path, "--transport", r.transport}
		withCert := append(slices.Clone(add), "--client-cert", me.CertFile, "--client-key", me.KeyFile)
		assert.Contains(t, home.Fail(withCert...), "certificate is not trusted")
		home.Env = append(home.Env, "SSL_CERT_FILE="+ca.CertFile)
		assert.Contains(t, home.Fail(add...), "check clientCert and clientKey")
		home.OK(withCert...)
		assert.Equal(t, "Echo: hi\n", home.OK("call", "s.echo", "message=hi"))
	})
}

func TestOpenClawReadsAConfigThatUsesTheWebSocketExample(t *testing.T) {
	home := harness.NewHome(t)
	home.OK("plugins", "install", harness.Build(t, "test/examples/clawmcp-transport-websocket"))
	url := home.WebSocket("Bearer secret", harness.Tool(t, "mcp-server-everything"))
	home.OK("add", "over-websocket", "--transport", "websocket", "--url", url, "--header", "Authorization=Bearer secret")
	assert.Equal(t, "Echo: hi\n", home.OK("call", "over-websocket.echo", "message=hi"))

	for _, openclaw := range []string{harness.PreviousOpenClaw(t), harness.Tool(t, "openclaw")} {
		own := harness.NewHome(t) // the releases cannot share a state folder
		own.Write(harness.ConfigFile, home.Read(harness.ConfigFile))
		result := own.Wait(own.Program(openclaw, "mcp", "list", "--json"))
		require.Zero(t, result.Exit, "%s\n%s%s", openclaw, result.Stdout, result.Stderr)
		assert.Equal(t, []string{"over-websocket"}, harness.Keys(t, result.Stdout))
	}
}
