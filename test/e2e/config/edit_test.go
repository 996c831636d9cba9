// Package config tests what the commands do to the config file.
package config

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

const server = `{"command":"sh"}`

// personal is a config as someone who edits it on Windows might keep it.
var personal = "\uFEFF" + strings.ReplaceAll(`// my settings
{
	gateway: { mode: 'local', },
	mcp: {
		servers: {
			/* the team's */
			docs: {
				url: 'https://docs.test/mcp', // staging
				headers: { Authorization: 'Bearer ${DOCS_TOKEN}' },
				vendorNote: [0x10, .5],
			},
		},
	},
}
`, "\n", "\r\n")

func TestCommandsChangeOnlyWhatWasAsked(t *testing.T) {
	h := harness.NewHome(t)
	h.Env = append(h.Env, "DOCS_TOKEN=fake-secret-value")
	for _, c := range []struct{ do, undo, after, added string }{
		{do: "add b --command sh --no-probe", undo: "unset b", after: ".5],\n\t\t\t},\n", added: "\t\t\tb: {\n\t\t\t\tcommand: 'sh',\n\t\t\t},\n"},
		{do: "configure docs --disable", undo: "configure docs --enable", after: ".5],\n", added: "\t\t\t\tenabled: false,\n"},
		{do: "configure docs --timeout 2", undo: "configure docs --clear-timeouts", after: ".5],\n", added: "\t\t\t\trequestTimeoutMs: 2000,\n"},
		{do: "tools docs --include a", undo: "tools docs --clear", after: ".5],\n", added: "\t\t\t\ttoolFilter: {\n\t\t\t\t\tinclude: ['a'],\n\t\t\t\t},\n"},
		{do: "config set mcp.sessionIdleTtlMs 0", undo: "config unset mcp.sessionIdleTtlMs", after: "},\n\t\t},\n", added: "\t\tsessionIdleTtlMs: 0,\n"},
	} {
		crlf := strings.NewReplacer("\n", "\r\n").Replace
		h.Write(harness.ConfigFile, personal)
		h.OK(strings.Fields(c.do)...)
		assert.Equal(t, strings.Replace(personal, crlf(c.after), crlf(c.after+c.added), 1), h.Read(harness.ConfigFile), c.do)
		h.OK(strings.Fields(c.undo)...)
		assert.Equal(t, personal, h.Read(harness.ConfigFile), c.undo)
	}
}

func TestSavingWhatShowPrintedChangesNothing(t *testing.T) {
	h := harness.NewHome(t)
	h.Write(harness.ConfigFile, personal)
	h.OK("set", "docs", h.OK("show", "docs", "--json"))
	assert.Equal(t, personal, h.Read(harness.ConfigFile))
}

func TestABrokenFileIsReportedAndLeftAlone(t *testing.T) {
	h := harness.NewHome(t)
	broken := strings.Replace(personal, "mcp',", "mcp'", 1)
	path := h.Write(harness.ConfigFile, broken)
	for _, args := range [][]string{{"list"}, {"status", "--json"}, {"set", "a", server}, {"unset", "docs"}, {"doctor", "--fix"}} {
		assert.Contains(t, h.Fail(args...), path+": line 9, column 5: expected ',' or '}'", args)
		assert.Equal(t, broken, h.Read(harness.ConfigFile))
	}
}

func TestALinkedConfigWithAnIncludeKeepsItsLayout(t *testing.T) {
	const root = "{ mcp: { servers: { $include: './servers.json5' } } }\n"
	h := harness.NewHome(t)
	h.Write(".openclaw-work/servers.json5", "{\n  // none yet\n}\n")
	link := h.Path(".openclaw-work/openclaw.json")
	require.NoError(t, os.Symlink(h.Write("dotfiles/openclaw.json", root), link))

	h.OK("--profile", "work", "set", "a", server)
	assert.Equal(t, root, h.Read("dotfiles/openclaw.json"))
	assert.Contains(t, h.Read(".openclaw-work/servers.json5"), "// none yet\n  \"a\": {")

	h.OK("--profile", "work", "config", "set", "mcp.sessionIdleTtlMs", "0")
	assert.Contains(t, h.Read("dotfiles/openclaw.json"), "sessionIdleTtlMs: 0")
	_, err := os.Readlink(link)
	assert.NoError(t, err)
	assert.NoFileExists(t, h.Path(harness.ConfigFile))
}
