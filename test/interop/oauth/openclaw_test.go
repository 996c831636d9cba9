//go:build interop

// Package oauth tests that one login serves clawmcp and the real OpenClaw.
package oauth

import (
	"encoding/json"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
	"github.com/clawmcp/clawmcp/test/provider"
)

// A world is a home with one protected server, docs, and one release of OpenClaw.
type world struct {
	*testing.T
	*provider.Provider
	home    *harness.Home
	program string
}

func newWorld(t *testing.T, program string) *world {
	t.Parallel()
	w := &world{t, provider.StartOnOneOrigin(t), harness.NewHome(t), program}
	w.home.Env = append(w.home.Env, "OPENCLAW_NO_RESPAWN=1") // so that the process that we kill is the one at work
	w.home.Servers(harness.Object{"docs": w.Entry(t)})
	// A client with a secret is the harder one to share.
	w.Set(provider.Settings{Metadata: harness.Object{"token_endpoint_auth_methods_supported": []string{"client_secret_basic"}}})
	return w
}

func (w *world) openclaw(args ...string) *exec.Cmd {
	return w.home.Program(w.program, append([]string{"mcp"}, args...)...)
}

func (w *world) openclawOK(args ...string) string {
	w.Helper()
	result := w.home.Wait(w.openclaw(args...))
	require.Zero(w, result.Exit, "%+v", result)
	return result.Stdout
}

// bothWork requires each program to use the login, with no refresh.
func (w *world) bothWork() {
	w.Helper()
	before := w.Count(provider.Refresh)
	w.openclawWorks()
	w.clawmcpWorks()
	require.Equal(w, before, w.Count(provider.Refresh))
}

func (w *world) openclawWorks() {
	w.Helper()
	require.Contains(w, w.openclawOK("probe", "--json"), "docs__whoami") // 2026.7.1 exits with 0 even on failure
}

func (w *world) clawmcpWorks() {
	w.Helper()
	require.Contains(w, w.home.OK("call", "docs.whoami"), provider.Greeting)
}

// refreshes requires a use of the login to renew it, once.
func (w *world) refreshes(use func()) {
	w.Helper()
	before := w.Count(provider.Refresh)
	w.Age(w, w.home)
	use()
	require.Equal(w, before+1, w.Count(provider.Refresh))
}

func authStatus(t *testing.T, output string) harness.Object {
	var status struct {
		Servers []struct{ AuthStatus harness.Object }
	}
	require.NoError(t, json.Unmarshal([]byte(output), &status))
	docs := status.Servers[len(status.Servers)-1] // after a crowd's beacon
	require.NotEmpty(t, docs.AuthStatus)
	return docs.AuthStatus
}

// requireSameStatus requires clawmcp to report all that OpenClaw does.
func (w *world) requireSameStatus() {
	w.Helper()
	require.Subset(w, authStatus(w.T, w.home.OK("status", "--json")), authStatus(w.T, w.openclawOK("status", "--json")))
}

// Each release has one test whose parts share a home, as each start of OpenClaw takes seconds.

func TestOneLoginInTheFiles(t *testing.T) {
	w := newWorld(t, harness.PreviousOpenClaw(t))
	provider.LogIn(t, w.home, "docs")
	w.refreshes(w.openclawWorks)
	w.clawmcpWorks()

	w.openclawLogsInAfterOurLogout(func(address string) { // this release does not listen
		w.openclawOK("login", "docs", "--code", provider.Code(t, address))
	})
	w.bothWork()
	w.requireSameStatus()
	w.openclawLogsUsOut()
}

func TestOneLoginInTheDatabase(t *testing.T) {
	w := newWorld(t, harness.Tool(t, "openclaw"))
	crowd := w.NewCrowd(t, w.home)
	w.loginFromBeforeOpenClawsFirstRunMovesIn()
	w.killedHolderBlocksOnlyForItsLease(crowd)

	provider.LogIn(t, w.home, "docs")
	w.oneRefreshAmongTwenty(crowd, w.openclaw("probe", "--json"), w.home.Command("probe", "--json"))

	w.openclawLogsInAfterOurLogout(func(address string) { provider.Visit(t, address) })
	w.oneRefreshAmongTwenty(crowd, w.home.Command("probe", "--json"), w.openclaw("probe", "--json"))
	w.requireSameStatus()
	w.openclawLogsUsOut()
	w.authProfileServesBoth()
}

// openclawLogsInAfterOurLogout ends with a login that OpenClaw made and clawmcp has refreshed.
func (w *world) openclawLogsInAfterOurLogout(approve func(address string)) {
	w.home.OK("logout", "docs")
	login := provider.Begin(w, w.openclaw("login", "docs")) // prints no URL while it has a login
	approve(login.URL)
	require.Zero(w, login.Wait().Exit)
	w.clawmcpWorks()
	w.refreshes(w.clawmcpWorks)
}

func (w *world) openclawLogsUsOut() {
	w.openclawOK("logout", "docs")
	assert.Contains(w, w.home.Fail("call", "docs.whoami"), "clawmcp login docs")
}

func (w *world) loginFromBeforeOpenClawsFirstRunMovesIn() {
	provider.LogIn(w, w.home, "docs")
	w.home.Wait(w.openclaw("probe", "docs")) // makes the database, and ignores the files
	w.home.OK("probe", "docs")
	require.Empty(w, provider.LoginFile(w, w.home))
}

func (w *world) oneRefreshAmongTwenty(crowd *provider.Crowd, first, second *exec.Cmd) {
	w.Helper()
	before := w.Count(provider.Refresh)
	crowd.Lead(first)
	crowd.Join(append(crowd.Probes(18), second)...)
	crowd.Release()
	require.Equal(w, before+1, w.Count(provider.Refresh))
}

func (w *world) killedHolderBlocksOnlyForItsLease(crowd *provider.Crowd) {
	leaseLeft := func() time.Duration {
		end, err := strconv.ParseInt(provider.Query(w, w.home, `SELECT expires_at FROM state_leases WHERE scope = 'core:mcp-oauth'`), 10, 64)
		require.NoError(w, err)
		return time.Until(time.UnixMilli(end))
	}

	// OpenClaw gives up after 30 s, so it succeeds only if our lease ends sooner.
	crowd.Lead(w.home.Command("probe"))
	crowd.KillLeader()
	assert.LessOrEqual(w, leaseLeft(), 15*time.Second)
	assert.Contains(w, w.openclawOK("probe", "docs", "--json"), "docs__whoami")

	// OpenClaw's lease is a minute. Moving its end forward spares the test most of that wait.
	crowd.Lead(w.openclaw("probe"))
	crowd.KillLeader()
	assert.LessOrEqual(w, leaseLeft(), time.Minute)
	end := time.Now().Add(2 * time.Second)
	provider.Exec(w, w.home, provider.DatabaseFile, `UPDATE state_leases SET expires_at = ? WHERE scope = 'core:mcp-oauth'`, end.UnixMilli()+1)
	w.home.OK("call", "docs.whoami")
	assert.True(w, time.Now().After(end), "the lease was honoured")
}

func (w *world) authProfileServesBoth() {
	entry := w.Entry(w)
	entry["oauth"] = harness.Object{"authProfileId": "acme:work"}
	w.home.Servers(harness.Object{"docs": entry})
	// Only a model provider's own login makes a profile. That OpenClaw uses this one shows that it is in the right place and form.
	put := func(key string, value harness.Object) {
		provider.Exec(w, w.home, provider.DatabaseFile, `REPLACE INTO config_machine_state VALUES (?, ?, 1)`, key, harness.JSON(value))
	}
	put("auth.sharedStore", harness.Object{"location": "state-db"})
	put("authProfiles.store", harness.Object{"version": 1, "profiles": harness.Object{"acme:work": harness.Object{
		"type": "oauth", "provider": "acme", "access": w.Mint(), "refresh": "unused", "expires": time.Now().Add(time.Hour).UnixMilli(),
	}}})
	w.bothWork()
}
