package proxy

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

const (
	storedToken = ".openclaw/clawmcp/http-token"
	initialize  = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}`
)

func status(t *testing.T, method, url string, body io.Reader, headers ...string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, body)
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestHTTPIsClosedByDefault(t *testing.T) {
	t.Parallel()
	home := homeWith(t, object{"fx": fixture(t)})
	proxy := home.Serve("proxy", "--allow-host", "mcp.example")
	token := strings.TrimSpace(home.Read(storedToken))
	info, err := os.Stat(home.Path(storedToken))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.NotContains(t, proxy.Log(), token)

	bearer, origin := "Authorization: Bearer "+token, strings.TrimSuffix(proxy.URL, "/mcp")
	for name, test := range map[string]struct {
		headers []string
		want    int
	}{
		"no token":         {nil, 401},
		"a wrong token":    {[]string{bearer + "x"}, 401},
		"the token":        {[]string{bearer}, 200},
		"its own origin":   {[]string{bearer, "Origin: " + origin}, 200},
		"another origin":   {[]string{bearer, "Origin: http://localhost:1"}, 403},
		"an opaque origin": {[]string{bearer, "Origin: null"}, 403},
		"a rebound name":   {[]string{bearer, "Host: evil.example", "Origin: http://evil.example"}, 403},
		"an allowed name":  {[]string{bearer, "Host: MCP.example:443"}, 200},
		"a form's type":    {[]string{bearer, "Content-Type: text/plain"}, 415},
	} {
		assert.Equal(t, test.want, status(t, http.MethodPost, proxy.URL, strings.NewReader(initialize), test.headers...), name)
	}
	assert.Equal(t, 200, status(t, http.MethodGet, origin+"/healthz", nil))
	assert.Equal(t, 405, status(t, http.MethodGet, proxy.URL, nil, bearer))
	assert.Equal(t, 404, status(t, http.MethodGet, proxy.URL, nil, bearer, "Mcp-Session-Id: guess"))
	assert.Equal(t, 413, status(t, http.MethodPost, proxy.URL, strings.NewReader(strings.Repeat(" ", 65<<20)), bearer, "Expect: 100-continue"))

	assert.Equal(t, "hi", home.Serve("proxy").Connect(&harness.Client{Token: token}).Text("fx__echo", `{"text":"hi"}`), "the token is kept")
}

func TestHTTPFlagsThatWouldLeaveItOpenAreRefused(t *testing.T) {
	t.Parallel()
	home := homeWith(t, object{})
	assert.Contains(t, home.Fail("proxy", "--http", "0.0.0.0:0", "--no-auth"), "open every server to the network")
	assert.Contains(t, home.Fail("proxy", "--http", ":0", "--no-auth"), "open every server to the network")
	assert.Contains(t, home.Fail("proxy", "--http", "0", "--token-file", home.Write("empty", "\n")), "is empty")
	assert.Contains(t, home.Fail("proxy", "--http", "0", "--token-file", home.Write("two", "open sesame")), "must hold the token")
	assert.Contains(t, home.Fail("proxy", "--http", "0", "--token-file", "missing"), "missing")
	assert.Contains(t, home.Fail("proxy", "--no-auth"), "add --http")
}

func TestTLSWithATokenFileAsWindowsSavesIt(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	home := homeWith(t, object{"fx": fixture(t)})
	proxy := home.Serve("proxy", "--token-file", home.Write("token", "\xFF\xFEs\x00e\x00s\x00a\x00m\x00e\x00\r\x00\n\x00"),
		"--tls-cert", home.Write("cert", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}))),
		"--tls-key", home.Write("key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))
	require.True(t, strings.HasPrefix(proxy.URL, "https://"))
	assert.Equal(t, "hi", proxy.Connect(&harness.Client{Token: "sesame", Transport: donor.Client().Transport}).Text("fx__echo", `{"text":"hi"}`))
}

func TestAStopLetsCallsFinish(t *testing.T) {
	t.Parallel()
	home := homeWith(t, object{"fx": fixture(t)})
	proxy := start(home, "http")
	c, listener := proxy.Connect(&harness.Client{}), proxy.Connect(&harness.Client{Version: harness.Modern})
	listen(listener, `{"toolsListChanged":true}`)
	pid := c.Text("fx__pid", `{}`)
	c.Send(c.Frame(`"slow"`, "tools/call", `{"_meta":{"progressToken":1},"name":"fx__progress","arguments":{"text":"done","ms":700}}`))
	c.Await("notifications/progress", 1)
	require.NoError(t, proxy.Process.Signal(syscall.SIGTERM))
	assert.Equal(t, "done", c.Await("", 1).Text())
	assert.Nil(t, listener.Await("", 1).Error, "the listen ends with a result")
	assert.Zero(t, proxy.Exit())
	assert.False(t, alive(t, pid))
}
