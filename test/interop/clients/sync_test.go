//go:build interop

package clients

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
	"github.com/clawmcp/clawmcp/test/provider"
)

const token = "a-fake-token-for-tests"

// sdkServer is the official Go SDK's server. It wants the token, and each of its tools answers with its own name.
func sdkServer(sse bool) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	for _, name := range []string{"read_file", "read_key", "write_file"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ran " + name}}}, nil, nil
		})
	}
	same := func(*http.Request) *mcp.Server { return server }
	var handler http.Handler = mcp.NewStreamableHTTPHandler(same, nil)
	if sse {
		handler = mcp.NewSSEHandler(same, nil)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			http.Error(w, "wrong token", http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

func (d *desk) serve(handler http.Handler, config *tls.Config) string {
	server := httptest.NewUnstartedServer(handler)
	if server.TLS = config; config != nil {
		server.StartTLS()
	} else {
		server.Start()
	}
	d.t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

// saveEveryKind saves a server of each kind, and returns what a client should then see.
func (d *desk) saveEveryKind() view {
	ca, clients := d.Authority("ca"), x509.NewCertPool()
	clients.AppendCertsFromPEM([]byte(d.Read("ca.crt")))
	identity, me := ca.Issue("server"), ca.Issue("me")
	pair, err := tls.LoadX509KeyPair(identity.CertFile, identity.KeyFile)
	require.NoError(d.t, err)
	mutual := &tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}

	d.Env = append(d.Env, "TEST_TOKEN="+token, "PHRASE=open$esame", "NODE_EXTRA_CA_CERTS="+ca.CertFile)
	bearer, plain := object{"Authorization": "Bearer ${TEST_TOKEN}"}, d.serve(sdkServer(false), nil)
	// The server starts only in the right folder and with the right values.
	d.Write("folder/start", `[ "$PORT $WORD $SAID" = '8080 pa$word open$esame' ] && exec "$1"`)
	d.Servers(object{
		"local": object{
			"command": "sh", "args": []string{"start", harness.Tool(d.t, "mcp-server-memory")}, "cwd": d.Path("folder"),
			"env": object{"PORT": 8080, "WORD": "pa$word", "SAID": "${PHRASE}"},
		},
		"sse":   object{"url": d.serve(sdkServer(true), nil), "headers": bearer},
		"http":  object{"url": plain, "transport": "streamable-http", "headers": bearer, "requestTimeoutMs": 90_000},
		"exact": object{"url": plain, "transport": "streamable-http", "headers": bearer, "toolFilter": object{"exclude": []string{"read_key"}}},
		"glob": object{
			"url": plain, "transport": "streamable-http", "headers": object{"Authorization": "Bearer " + token},
			"toolFilter": object{"include": []string{"read_*"}, "exclude": []string{"*_key"}},
		},
		"mtls": object{
			"url": d.serve(sdkServer(false), mutual), "transport": "streamable-http", "headers": bearer, "clientCert": me.CertFile, "clientKey": me.KeyFile,
		},
		"oauth": provider.Start(d.t).Entry(d.t),
		"off":   object{"url": plain, "transport": "streamable-http", "headers": bearer, "enabled": false},
	})
	provider.LogIn(d.t, d.Home, "oauth")
	return view{
		[]string{"local", "sse", "http", "exact", "glob", "mtls", "oauth"},
		strings.Fields(`local__read_graph sse__read_file sse__read_key sse__write_file http__read_file http__read_key http__write_file
			exact__read_file exact__write_file glob__read_file mtls__read_file mtls__read_key mtls__write_file oauth__whoami oauth__admin`),
	}
}

func TestRealClientsConnectAfterSync(t *testing.T) {
	for _, client := range []string{"claude", "gemini", "codex"} {
		for mode, viaProxy := range map[string]bool{"entries": false, "via-proxy": true} {
			t.Run(client+"/"+mode, func(t *testing.T) {
				d := newDesk(t)
				want, entry, tool := d.saveEveryKind(), "oauth", "whoami"
				if viaProxy {
					d.OK("probe") // so that the first list is whole however slowly the servers start
					d.OK("sync", client, "--via-proxy")
					want.servers, entry, tool = []string{"clawmcp"}, "clawmcp", "oauth__whoami"
				} else {
					d.OK("sync", client)
				}
				var got view
				switch client {
				case "claude":
					got = d.claude()
				case "gemini":
					got = d.gemini()
				case "codex":
					thread := d.codexThread("{}")
					got = thread.view()
					assert.Contains(t, thread.callTool(entry, tool), provider.Greeting)
				}
				for i, name := range got.tools {
					got.tools[i] = strings.TrimPrefix(name, "clawmcp__")
				}
				// One of the memory server's tools stands for all.
				got.tools = slices.DeleteFunc(got.tools, func(name string) bool { return strings.HasPrefix(name, "local__") && name != "local__read_graph" })
				assert.ElementsMatch(t, want.servers, got.servers)
				assert.ElementsMatch(t, want.tools, got.tools)
				assert.NotContains(t, d.OK("doctor"), "drifted", "what the client itself wrote is no drift")
			})
		}
	}
}

func TestCodexTakesItsBlockUnderStrictConfig(t *testing.T) {
	d := newDesk(t)
	server := func(block object) object {
		return object{
			"url": d.serve(sdkServer(false), nil), "type": "http", "headers": object{"Authorization": "Bearer " + token}, "codex": block,
			"supportsParallelToolCalls": true, "connectionTimeoutMs": 40_500, "toolFilter": object{"include": []string{"read_file"}},
		}
	}
	d.Servers(object{
		"all":   server(object{"defaultToolsApprovalMode": "approve"}),
		"ops":   server(object{"agents": []string{"ops"}, "defaultToolsApprovalMode": "prompt"}),
		"other": server(object{"agents": []string{"other"}, "defaultToolsApprovalMode": "auto"}),
	})
	want := []string{"all__read_file", "ops__read_file"}
	thread := d.codexThread(d.OK("export", "codex", "--agent", "ops", "--json"))
	assert.ElementsMatch(t, want, thread.view().tools)
	assert.Contains(t, thread.callTool("ops", "read_file"), "ran read_file")

	settings := d.Read(".codex/config.toml")
	d.Write(".codex/config.toml", settings+d.OK("export", "codex", "--agent", "ops"))
	assert.ElementsMatch(t, want, d.codexThread("{}").view().tools)
	assert.Contains(t, d.run("codex", "mcp", "get", "ops"), "default_tools_approval_mode: prompt")

	d.Write(".codex/config.toml", settings)
	d.OK("sync", "codex", "--via-proxy")
	assert.Equal(t, []string{"clawmcp__all__read_file"}, d.codexThread("{}").view().tools, "with no agent, the proxy offers no agent's server")
}

func TestClaudeTakesAnExportForOneRun(t *testing.T) {
	d := newDesk(t)
	d.Servers(object{"a": object{"url": d.serve(sdkServer(true), nil), "headers": object{"Authorization": "Bearer " + token}}})
	file := d.Write("run.json", d.OK("export", "claude"))
	assert.Equal(t, []string{"a__read_file", "a__read_key", "a__write_file"}, d.claudeTools("--strict-mcp-config", "--mcp-config="+file))
}

// A client's own `mcp add` rewrites its file, and may respell entries that are ours.
func TestSyncSurvivesAClientsOwnRewrite(t *testing.T) {
	for client, add := range map[string]string{"claude": "-s user mine -- m", "gemini": "-s user mine m", "codex": "mine -- m"} {
		t.Run(client, func(t *testing.T) {
			d := newDesk(t)
			d.Servers(object{
				"a": object{"command": "a", "env": object{"X": "${X}", "Y": "y"}, "requestTimeoutMs": 5000},
				"b": object{"url": "http://" + harness.FreeAddress(t), "auth": "oauth"},
			})
			d.OK("sync", client)
			d.run(client, append([]string{"mcp", "add"}, strings.Fields(add)...)...)
			assert.Contains(t, d.OK("sync", client), "2 servers unchanged")
			d.OK("sync", "--remove")
			d.Servers(object{})
			d.OK("import", client)
			assert.Equal(t, []string{"mine"}, harness.Keys(t, d.OK("list", "--json")))
		})
	}
}
