//go:build interop

package clients

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/clawmcp/clawmcp/test/harness"
)

// In the commands and in want, URL stands for an address on which nothing listens, and HOME for the home folder.
func TestImportOfWhatTheRealClientWrote(t *testing.T) {
	const local, remote = `"command": "npx", "args": ["-y", "pkg"], "env": {"LEVEL": "3"}`, `"url": "URL", "transport": "streamable-http"`
	for _, c := range []struct {
		client   string
		commands []string
		want     string
	}{
		{"claude", []string{
			"mcp add -s user local -e LEVEL=3 -- npx -y pkg",
			"mcp add -s user -t http remote URL -H X-Key:${KEY}",
			"mcp add -s project -t sse shared URL",
			"mcp add -s local -t http login URL --client-id id --callback-port 8123",
		}, `{"local": {` + local + `}, "remote": {` + remote + `, "headers": {"X-Key": "${KEY}"}}, "shared": {"url": "URL", "transport": "sse"},
			"login": {` + remote + `, "auth": "oauth", "oauth": {"redirectUrl": "http://localhost:8123/callback"}, "clawmcp": {"oauthClientId": "id"}}}`},
		{"gemini", []string{
			"mcp add -s user -e LEVEL=3 --include-tools a --timeout 5000 local npx -y pkg",
			"mcp add -s user -t http -H X-Key:$KEY remote URL",
		}, `{"local": {` + local + `, "requestTimeoutMs": 5000, "toolFilter": {"include": ["a"]}},
			"remote": {` + remote + `, "headers": {"X-Key": "${KEY}"}}}`},
		{"codex", []string{
			"mcp add local --env LEVEL=3 -- npx -y pkg",
			"mcp add remote --url URL --bearer-token-env-var KEY",
		}, `{"local": {` + local + `}, "remote": {` + remote + `, "headers": {"Authorization": "Bearer ${KEY}"}}}`},
		{"mcporter", []string{
			"config add local --scope home --command npx --arg -y --arg pkg --env LEVEL=3",
			"config add remote --scope project --url URL --header X-Key=${KEY} --auth oauth",
		}, `{"local": {` + local + `, "cwd": "HOME/.mcporter"}, "remote": {` + remote + `, "headers": {"X-Key": "${KEY}"}, "auth": "oauth"}}`},
	} {
		t.Run(c.client, func(t *testing.T) {
			d := newDesk(t)
			fill := strings.NewReplacer("URL", "http://"+harness.FreeAddress(t)+"/mcp", "HOME", d.Dir)
			for _, command := range c.commands {
				t.Log(d.run(c.client, strings.Fields(fill.Replace(command))...))
			}
			assert.NotContains(t, d.OK("import", c.client), "not carried over")
			assert.JSONEq(t, `{"mcp": {"servers": `+fill.Replace(c.want)+`}}`, d.Read(harness.ConfigFile))
		})
	}
}
