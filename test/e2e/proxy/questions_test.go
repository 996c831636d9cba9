package proxy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

func TestAQuestionCrossesAChainOfProxies(t *testing.T) {
	t.Parallel()
	home := homeWith(t, object{"fx": fixture(t, "-era", "legacy", "-record", "seen")})
	proxy := start(home, "http")
	for range 2 {
		proxy = start(homeWith(t, object{"to": object{"url": proxy.URL, "transport": "streamable-http"}}), "http")
	}
	c := proxy.Connect(&harness.Client{Version: harness.Modern, Capabilities: answersAll, Answer: repeatQuestion})
	harness.Eventually(t, "the tools", func() bool { return len(c.Tools()) > 8 })
	assert.Contains(t, c.Text("to__to__fx__elicit", `{"text":"why?"}`), "why?")
	assert.Equal(t, 1, received(home, "seen", `"name":"elicit"`))
}

func TestAnAnswerForAnotherReplicaIsMisdirectedAndRunsNothing(t *testing.T) {
	t.Parallel()
	home := homeWith(t, object{"fx": fixture(t, "-era", "legacy", "-record", "seen")})
	asked := start(home, "http").Connect(&harness.Client{Version: harness.Modern, Capabilities: answersAll})
	other := start(home, "http").Connect(&harness.Client{Version: harness.Modern, Capabilities: answersAll})
	var round struct{ RequestState string }
	require.NoError(t, json.Unmarshal(asked.Call("fx__elicit", `{}`).Result, &round))
	retry := fmt.Sprintf(`{"name":"fx__elicit","requestState":%q,"inputResponses":{"elicitation-1":{}}}`, round.RequestState)

	response, err := other.Do(t.Context(), http.MethodPost, other.Frame("1", "tools/call", retry))
	require.NoError(t, err)
	response.Body.Close()
	assert.Equal(t, http.StatusMisdirectedRequest, response.StatusCode)
	assert.Equal(t, `{}`, asked.Request("tools/call", retry).Text())
	assert.Equal(t, 1, received(home, "seen", `"name":"elicit"`))
}
