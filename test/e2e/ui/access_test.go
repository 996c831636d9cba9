// Package ui tests the settings page's API, as served by the real binary.
package ui

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

type object = harness.Object

type state struct {
	Version, Error, ReadOnly, Sandbox string
	Findings                          []struct{ Message string }
	Servers                           []struct {
		Name, Launch string
		Enabled      bool
	}
}

func stateOf(ui *harness.UI) (now state) {
	ui.State("", &now)
	return now
}

func TestOnlyThePageWithItsTokenGetsIn(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Servers(object{"private-name": object{"command": "x"}})
	before, ui := home.Read(harness.ConfigFile), home.UI("--allow-host", "page.test")
	header := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	for name, c := range map[string]struct {
		spoil  func(*http.Request)
		status int
	}{
		"no token":        {header("Authorization", ""), 401},
		"an empty token":  {header("Authorization", "Bearer "), 401},
		"another's token": {header("Authorization", "Bearer "+home.UI().Token), 401},
		"a token that a forged request could carry": {func(r *http.Request) {
			r.Header = http.Header{"Cookie": {"token=" + ui.Token}}
			r.URL.RawQuery = "token=" + ui.Token
		}, 401},
		"another site":      {header("Origin", "https://site.test"), 403},
		"another port":      {header("Origin", "http://"+harness.FreeAddress(t)), 403},
		"a sandboxed frame": {header("Origin", "null"), 403},
		"a rebound name":    {func(r *http.Request) { r.Host = "site.test"; r.Header.Set("Origin", "http://site.test") }, 403},
	} {
		for _, request := range []*http.Request{
			ui.Request("GET", "/api/state", ""), ui.Request("POST", "/api/session", ""), ui.Request("POST", "/api/server/remove", `{"server":"private-name"}`),
		} {
			c.spoil(request)
			reply := ui.Send(request)
			assert.Equal(t, c.status, reply.Status, "%s: %s", name, request.URL)
			assert.NotContains(t, reply.Body, "private-name")
			assert.NotContains(t, reply.Body, ui.Token)
			assert.Empty(t, reply.Header.Get("Access-Control-Allow-Origin"))
		}
	}
	forged := ui.Request("POST", "/api/server/remove", `{"server":"private-name"}`)
	forged.Header.Set("Sec-Fetch-Site", "same-site")
	assert.Equal(t, 403, ui.Send(forged).Status)
	assert.Equal(t, 405, ui.Send(ui.Request("GET", "/api/server/remove", `{"server":"private-name"}`)).Status)
	assert.Equal(t, 400, ui.Send(ui.Request("POST", "/api/server/remove", `{"server":"private-name"`)).Status)
	assert.Equal(t, before, home.Read(harness.ConfigFile))

	proxied := ui.Request("GET", "/api/state", "")
	proxied.Host = "page.test"
	proxied.Header.Set("Origin", "https://page.test")
	assert.Contains(t, ui.Send(proxied).Body, "private-name")
	assert.NotContains(t, ui.Log(), ui.Token)
}

func TestThePageHoldsNoDataAndHasAStrictPolicy(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Servers(object{"private-name": object{"command": "x"}})
	ui := home.UI()
	for _, path := range []string{"/settings/mcp", "/mcp", "/"} {
		request := ui.Request("GET", path, "")
		request.Header = nil
		reply := ui.Send(request)
		require.Contains(t, reply.Body, "<title>MCP servers")
		assert.NotContains(t, reply.Body, "private-name")
		assert.Empty(t, reply.Header.Get("Set-Cookie"))
		policy := reply.Header.Get("Content-Security-Policy")
		assert.Subset(t, strings.Split(policy, "; "), []string{"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'", "frame-src 'none'"})
		assert.NotContains(t, policy, "unsafe")
	}
	assert.Equal(t, 404, ui.Send(ui.Request("GET", "/assets/..%2Fsandbox%2Fproxy.js", "")).Status)
}

func TestTheBrowsersCommandLineWorksOnce(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	opener := home.Write("opener", "#!/bin/sh\necho \"$1\" >opened.new && mv opened.new opened\n")
	require.NoError(t, os.Chmod(opener, 0o700))
	home.Env = append(home.Env, "BROWSER="+opener)
	ui := home.UI("--no-open=false")
	harness.Eventually(t, "the browser", func() bool { _, err := os.Stat(home.Path("opened")); return err == nil })
	_, ticket, _ := strings.Cut(strings.TrimSpace(home.Read("opened")), "#token=")
	with := func(method, path string) harness.Reply {
		request := ui.Request(method, path, "")
		request.Header.Set("Authorization", "Bearer "+ticket)
		return ui.Send(request)
	}
	assert.Equal(t, 401, with("GET", "/api/state").Status)
	assert.Contains(t, with("POST", "/api/session").Body, ui.Token)
	assert.Equal(t, 401, with("POST", "/api/session").Status)
}

func TestBadFlags(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	assert.Contains(t, home.Fail("ui", "--listen", strings.TrimPrefix(home.UI().Origin, "http://")), "choose another address with --listen")
	assert.Contains(t, home.Fail("ui", "--listen", "99999"), "--listen takes HOST:PORT or a port")
	assert.Contains(t, home.Fail("ui", "--app-lease", "11m"), "at most 10m")
}
