package oauth

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
	"github.com/clawmcp/clawmcp/test/provider"
)

func TestNoSecretInAnyOutputOrLog(t *testing.T) {
	home, p := setUp(t)
	p.Set(provider.Settings{Metadata: harness.Object{"token_endpoint_auth_methods_supported": []string{"client_secret_post"}}})
	login := provider.Begin(t, home.Command("login", "docs", "-v"))
	seen := provider.Visit(t, login.URL) + fmt.Sprint(login.Wait())
	runAll := func(commands ...string) {
		for _, command := range commands {
			p.Expire()
			seen += fmt.Sprint(home.Run(append(strings.Fields(command), "-v")...))
		}
	}
	runAll("status --json", "show docs", "probe --json", "call docs.admin", "export claude", "export codex")

	// A careless peer repeats every secret that it knows, in every kind of answer.
	careless := func(status int, code string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			known := []string{strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostFormValue("refresh_token"), r.PostFormValue("client_secret")}
			provider.Refuse(status, code, code+" saw "+strings.Join(known, " "))(w, r)
		}
	}
	for _, status := range []int{http.StatusInternalServerError, http.StatusUnauthorized} {
		p.Fault(provider.MCP, careless(status, "careless_server"))
		runAll("doctor --probe --json", "call docs.whoami")
	}
	p.Fault(provider.MCP, nil)
	for _, code := range []string{"careless_provider", "invalid_grant"} {
		p.Fault(provider.Refresh, careless(http.StatusBadRequest, code))
		runAll("probe", "call docs.whoami --json", "doctor")
	}
	runAll("logs")
	require.NoError(t, filepath.WalkDir(home.Dir, func(path string, _ fs.DirEntry, err error) error {
		if text, _ := os.ReadFile(path); path != provider.LoginFile(t, home) {
			seen += string(text)
		}
		return err
	}))

	for _, echo := range []string{"careless_server saw ***", "careless_provider saw *** ***", "invalid_grant saw *** ***"} {
		require.Contains(t, seen, echo)
	}
	for _, secret := range p.Secrets() {
		assert.NotContains(t, seen, secret)
	}
}

func TestTokenStaysOnTheServersOrigin(t *testing.T) {
	home, p := setUp(t)
	provider.LogIn(t, home, "docs")
	other := provider.Start(t)
	other.Fault(provider.MCP, func(_ http.ResponseWriter, r *http.Request) { assert.Empty(t, r.Header.Get("Authorization")) })
	p.Fault(provider.MCP, http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP)
	before := p.Count(provider.MCP)
	home.Fail("probe", "docs")
	assert.Greater(t, p.Count(provider.MCP), before)
}
