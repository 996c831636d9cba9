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

// bothWork requires each program to use the login, after the refresher has renewed it.
func (w *world) bothWork(refresher string) {
	w.Helper()
	uses := []func(){
		func() { require.Contains(w, w.openclawOK("probe", "--json"), "docs__whoami") }, // 2026.7.1 exits with 0 even on failure
		func() { require.Contains(w, w.home.OK("call", "docs.whoami"), provider.Greeting) },
	}
	if refresher == "clawmcp" {
		uses[0], uses[1] = uses[1], uses[0]
	}
	want := w.Count(provider.Refresh)
	if refresher != "" {
		w.Age(w, w.home)
		want++
	}
	uses[0]()
	require.Equal(w, want, w.Count(provider.Refresh))
	uses[1]()
	if refresher == "openclaw" && provider.LoginFile(w, w.home) != "" {
		want++ // 2026.7.1 keeps the old token's expiry beside the new token
	}
	require.Equal(w, want, w.Count(provider.Refresh))
}

func authStatus(t *testing.T, output string) harness.Object {
	var status struct {
		Servers []struct{ AuthStatus harness.Object }
	}
	require.NoError(t, json.Unmarshal([]byte(output), &status))
	require.NotEmpty(t, status.Servers[0].AuthStatus)
	return status.Servers[0].AuthStatus
}

// requireSameStatus requires clawmcp to report all that OpenClaw does.
func (w *world) requireSameStatus() {
	w.Helper()
	require.Subset(w, authStatus(w.T, w.home.OK("status", "--json")), authStatus(w.T, w.openclawOK("status", "--json")))
}

func TestOneLoginServesBoth(t *testing.T) {
	t.Parallel()
	for release, program := range map[string]string{"2026.9.6": harness.Tool(t, "openclaw"), "2026.7.1": harness.PreviousOpenClaw(t)} {
		t.Run(release+"/login by clawmcp", func(t *testing.T) {
			w := newWorld(t, program)
			w.Set(provider.Settings{Metadata: harness.Object{"token_endpoint_auth_methods_supported": []string{"client_secret_basic"}}})
			require.NotContains(t, w.home.Wait(w.openclaw("probe", "--json")).Stdout, "docs__whoami")
			provider.LogIn(t, w.home, "docs")
			w.bothWork("")
			w.bothWork("openclaw")
			w.openclawOK("logout", "docs")
			assert.Contains(t, w.home.Fail("call", "docs.whoami"), "clawmcp login docs")
		})
		t.Run(release+"/login by OpenClaw", func(t *testing.T) {
			w := newWorld(t, program)
			login := provider.Begin(t, w.openclaw("login", "docs"))
			if release == "2026.7.1" { // it does not listen
				w.openclawOK("login", "docs", "--code", provider.Code(t, login.URL))
			} else {
				provider.Visit(t, login.URL)
			}
			require.Zero(t, login.Wait().Exit)
			assert.Contains(t, w.home.OK("probe", "--json"), "docs__whoami")
			w.bothWork("clawmcp")
			w.requireSameStatus()
			w.home.OK("logout", "docs")
			assert.Equal(t, false, authStatus(t, w.openclawOK("status", "--json"))["hasTokens"])
		})
	}
}

// TestDatabase has its parts share a home, as each start of OpenClaw takes seconds.
func TestDatabase(t *testing.T) {
	w := newWorld(t, harness.Tool(t, "openclaw"))
	crowd := w.NewCrowd(t, w.home)
	w.loginFromBeforeOpenClawsFirstRunMovesIn()
	w.twentyProcessesMakeOneRefresh(crowd)
	w.killedHolderBlocksOnlyForItsLease(crowd)
	w.authProfileServesBoth()
}

func (w *world) loginFromBeforeOpenClawsFirstRunMovesIn() {
	provider.LogIn(w, w.home, "docs")
	w.home.Wait(w.openclaw("probe", "docs")) // makes the database, and ignores the files
	w.home.OK("probe", "docs")
	require.Empty(w, provider.LoginFile(w, w.home))
}

func (w *world) twentyProcessesMakeOneRefresh(crowd *provider.Crowd) {
	crowd.Lead(w.openclaw("probe", "--json"))
	crowd.Join(crowd.Probes(19)...)
	crowd.Release()
	require.Equal(w, 1, w.Count(provider.Refresh), "with OpenClaw first")

	crowd.Lead(w.home.Command("probe", "--json"))
	crowd.Join(w.openclaw("probe", "--json"))
	crowd.Join(crowd.Probes(18)...)
	crowd.Release()
	require.Equal(w, 2, w.Count(provider.Refresh), "with clawmcp first")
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
	w.bothWork("")
}
