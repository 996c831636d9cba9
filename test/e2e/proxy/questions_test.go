package proxy

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/clawmcp/clawmcp/test/harness"
)

func TestAnAnswerOutlivesTheModernServerThatAskedForIt(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Write(harness.ConfigFile, harness.JSON(object{"mcp": object{
		"sessionIdleTtlMs": 200, "servers": object{"fx": fixture(t, "-era", "modern", "-starts", "starts")},
	}}))
	c := start(home, "stdio").Connect(&harness.Client{Capabilities: answersAll, Answer: func(harness.Message) string {
		for _, pid := range lines(home, "starts") {
			awaitExit(t, pid)
		}
		return `{"action":"accept"}`
	}})
	assert.Equal(t, `{"action":"accept"}`, c.Text("fx__elicit", `{}`))
}
