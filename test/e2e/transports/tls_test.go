package transports

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

// sdkServer is the Go SDK's server, with one tool, on one of its HTTP transports.
func sdkServer(transport string) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "hello"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello there"}}}, nil, nil
	})
	get := func(*http.Request) *mcp.Server { return server }
	if transport == "sse" {
		return mcp.NewSSEHandler(get, nil)
	}
	return mcp.NewStreamableHTTPHandler(get, nil)
}

// onBothTransports runs a test of the command line for each HTTP transport and each path for frames.
func onBothTransports(t *testing.T, test func(t *testing.T, home *harness.Home, transport string)) {
	t.Parallel()
	for _, transport := range []string{"sse", "streamable-http"} {
		for path, stream := range map[string]string{"descriptors": "", "stream": "1"} {
			t.Run(transport+"/"+path, func(t *testing.T) {
				t.Parallel()
				home := harness.NewHome(t)
				home.Env = append(home.Env, "CLAWMCP_PLUGIN_STREAM="+stream)
				test(t, home, transport)
			})
		}
	}
}

func serveTLS(t *testing.T, handler http.Handler, identity *harness.Certificate, clients *x509.CertPool) string {
	pair, err := tls.LoadX509KeyPair(identity.CertFile, identity.KeyFile)
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: clients}
	if clients != nil {
		server.TLS.ClientAuth = tls.RequireAndVerifyClientCert
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

func TestMutualTLS(t *testing.T) {
	onBothTransports(t, func(t *testing.T, home *harness.Home, transport string) {
		ca, clients := home.Authority("ca"), x509.NewCertPool()
		clients.AppendCertsFromPEM([]byte(home.Read("ca.crt")))
		url := serveTLS(t, sdkServer(transport), ca.Issue("server"), clients)
		home.Env = append(home.Env, "NODE_EXTRA_CA_CERTS="+ca.CertFile)
		save := func(settings harness.Object) {
			maps.Copy(settings, harness.Object{"url": url, "transport": transport})
			home.Servers(harness.Object{"s": settings})
		}

		me, stranger := ca.Issue("me"), home.Authority("other").Issue("stranger")
		home.Write("windows.pem", "\uFEFF"+strings.ReplaceAll(home.Read("me.crt")+home.Read("me.key"), "\n", "\r\n"))
		for _, files := range [][2]string{{me.CertFile, me.KeyFile}, {"windows.pem", "windows.pem"}} {
			save(harness.Object{"clientCert": files[0], "clientKey": files[1]})
			assert.Contains(t, home.OK("call", "s.hello"), "hello there")
		}

		home.Write("locked.key", string(pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: []byte("ciphertext")})))
		for _, c := range []struct {
			settings harness.Object
			cause    string
		}{
			{harness.Object{}, "check clientCert and clientKey"},
			{harness.Object{"clientCert": stranger.CertFile, "clientKey": stranger.KeyFile}, "check clientCert and clientKey"},
			{harness.Object{"clientCert": me.CertFile, "clientKey": stranger.KeyFile}, "must be a matching pair"},
			{harness.Object{"clientCert": me.CertFile, "clientKey": "locked.key"}, "has a passphrase"},
			{harness.Object{"clientCert": "absent.crt", "clientKey": me.KeyFile}, "absent.crt"},
		} {
			save(c.settings)
			assert.Contains(t, home.Fail("call", "s.hello"), c.cause)
		}
	})
}

func TestBadCertificateIsRefusedByDefault(t *testing.T) {
	onBothTransports(t, func(t *testing.T, home *harness.Home, transport string) {
		ca := home.Authority("ca")
		home.Env = append(home.Env, "NODE_EXTRA_CA_CERTS="+ca.CertFile)
		for cause, identity := range map[string]*harness.Certificate{
			"unknown authority": home.Authority("other").Issue("unknown"),
			"has expired":       ca.Issue("expired", func(c *x509.Certificate) { c.NotAfter = time.Now().Add(-time.Hour) }),
			"any IP SANs":       ca.Issue("misnamed", func(c *x509.Certificate) { c.IPAddresses, c.DNSNames = nil, []string{"other.test"} }),
		} {
			entry := harness.Object{"url": serveTLS(t, sdkServer(transport), identity, nil), "transport": transport}
			home.Servers(harness.Object{"s": entry})
			refusal := home.Fail("call", "s.hello")
			assert.Contains(t, refusal, cause)
			assert.Contains(t, refusal, "sslVerify")

			entry["sslVerify"] = false
			home.Servers(harness.Object{"s": entry})
			assert.Contains(t, home.OK("call", "s.hello"), "hello there")
		}
	})
}

func TestProxyVariableIsHonoured(t *testing.T) {
	onBothTransports(t, func(t *testing.T, home *harness.Home, transport string) {
		server := sdkServer(transport)
		proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, "mcp.invalid", r.URL.Host)
			r.Host = "localhost" // the SDK refuses another name on loopback
			server.ServeHTTP(w, r)
		})
		home.Env = append(home.Env, "http_proxy="+proxy.URL)
		home.Servers(harness.Object{"s": harness.Object{"url": "http://mcp.invalid/", "transport": transport}})
		assert.Contains(t, home.OK("call", "s.hello"), "hello there")
	})
}

func TestWrongTransportNamesTheSetting(t *testing.T) {
	onBothTransports(t, func(t *testing.T, home *harness.Home, transport string) {
		other := map[string]string{"sse": "streamable-http", "streamable-http": "sse"}[transport]
		home.Servers(harness.Object{"s": harness.Object{"url": serve(t, sdkServer(other).ServeHTTP).URL, "transport": transport}})
		assert.Contains(t, home.Fail("probe"), `"transport": "`+other+`"`)
	})
}
