package ui

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

// listeners counts the TCP sockets on which a process listens.
func listeners(t *testing.T, pid int) (n int) {
	const listening = "0A"
	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	require.NoError(t, err)
	held := map[string]bool{}
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor) // it may have been closed
		held[target] = true
	}
	for _, table := range []string{"tcp", "tcp6"} {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, table)) // there may be no IPv6
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); fields[3] == listening && held["socket:["+fields[9]+"]"] {
				delete(held, "socket:["+fields[9]+"]") // a table that changes as it is read can repeat a line
				n++
			}
		}
	}
	return n
}

func TestServersStartOnRequestRestartOnReloadAndEndWithThePage(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Servers(object{"f": harness.FixtureEntry(t, "-starts", home.Path("starts"))})
	ui := home.UI()
	ui.Send(ui.Request("GET", "/settings/mcp", ""))
	require.Len(t, stateOf(ui).Servers, 1)
	ui.OK("section/read", object{}, nil)
	ui.OK("server/form", object{"server": "f"}, nil)
	assert.NoFileExists(t, home.Path("starts"))

	first := run(ui, "f", "pid").text()
	ui.OK("tools/allow", object{"server": "f", "tools": []string{"echo"}, "allowed": false}, nil)
	assert.Equal(t, first, run(ui, "f", "pid").text())
	home.OK("reload")
	harness.Eventually(t, "a restart", func() bool {
		reply := ui.Post("tools/run", object{"server": "f", "tool": "pid"})
		return reply.Status == 200 && !strings.Contains(reply.Body, `"`+first+`"`)
	})

	require.NoError(t, ui.Cmd.Process.Signal(syscall.SIGINT))
	assert.Zero(t, ui.Exit())
	for started := range strings.FieldsSeq(home.Read("starts")) {
		pid, err := strconv.Atoi(started)
		require.NoError(t, err)
		harness.Eventually(t, "the server to end", func() bool { return !harness.Alive(pid) })
	}
}

func TestAppsAreOffUntilTheyAreOn(t *testing.T) {
	const extension = "io.modelcontextprotocol/ui"
	home := appHome(t, object{})
	ui := home.UI()
	off := func() {
		t.Helper()
		ran := run(ui, "app", "escape")
		assert.NotContains(t, ran.text(), extension)
		assert.Contains(t, ran.AppError, "Apps are off")
		assert.Empty(t, ran.App)
		assert.Empty(t, stateOf(ui).Sandbox)
		assert.Equal(t, 1, listeners(t, ui.Cmd.Process.Pid))
		assert.NotContains(t, home.OK("security", "audit"), "MCP Apps are on")
	}
	off()

	home.OK("config", "set", "mcp.apps.enabled", "true")
	ran := run(ui, "app", "escape")
	assert.Contains(t, ran.text(), `"`+extension+`":{"mimeTypes":["text/html;profile=mcp-app"]}`)
	assert.Equal(t, 2, listeners(t, ui.Cmd.Process.Pid))
	assert.Contains(t, home.OK("security", "audit"), "MCP Apps are on")
	assert.Contains(t, ui.Post("app/request", callFrom(ran.App.View)).Body, "app_only ran")
	assert.Contains(t, ui.Refusal("tools/run", object{"server": "app", "tool": "app_only"}), "only the server's own App")

	home.OK("config", "set", "mcp.apps.enabled", "false")
	assert.Equal(t, http.StatusGone, ui.Post("app/request", callFrom(ran.App.View)).Status)
	off()
}
