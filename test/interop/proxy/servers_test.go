//go:build interop

package proxy

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/clawmcp/clawmcp/test/harness"
)

func TestRealServersAskClientsOfBothEras(t *testing.T) {
	for _, version := range []string{harness.Legacy, harness.Modern} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			home, project := harness.NewHome(t), t.TempDir()
			pinned := func(revision string) harness.Object {
				return harness.Object{"command": "everything-server", "clawmcp": harness.Object{"protocol": revision}}
			}
			home.Servers(harness.Object{
				"node": harness.Object{"command": "mcp-server-everything"}, "files": harness.Object{"command": "mcp-server-filesystem"},
				"old": pinned(harness.Legacy), "new": pinned(harness.Modern),
			})
			c := home.Start("proxy").Connect(&harness.Client{
				Version: version, Capabilities: `{"elicitation":{"form":{}},"sampling":{},"roots":{"listChanged":true}}`,
				Answer: func(question harness.Message) string {
					return map[string]string{
						"elicitation/create":     `{"action":"accept","content":{"name":"Quokka","username":"Quokka"}}`,
						"sampling/createMessage": `{"role":"assistant","model":"m","content":{"type":"text","text":"Quokka"}}`,
						"roots/list":             `{"roots":[{"uri":"file://` + project + `"}]}`,
					}[question.Method]
				},
			})
			for tool, arguments := range map[string]string{
				"node__trigger-elicitation-request": `{}`, "node__trigger-sampling-request": `{"prompt":"p"}`,
				"old__test_elicitation": `{"message":"m"}`, "old__test_sampling": `{"prompt":"p"}`,
				"new__test_input_required_result_elicitation": `{}`, "new__test_input_required_result_sampling": `{}`,
			} {
				assert.Contains(t, string(c.Call(tool, arguments).Result), "Quokka", tool)
			}
			// This server asks for roots as it starts, outside any call.
			harness.Eventually(t, "the roots to arrive", func() bool {
				return strings.Contains(c.Text("files__list_allowed_directories", `{}`), project)
			})
		})
	}
}
