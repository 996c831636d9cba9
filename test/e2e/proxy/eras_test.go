package proxy

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

const answersAll = `{"elicitation":{"form":{}},"sampling":{},"roots":{}}`

// repeatQuestion answers with the question, so that a test sees both directions in the tool's result.
func repeatQuestion(q harness.Message) string {
	return `{"action":"accept","method":"` + q.Method + `","saw":` + string(q.Params) + `}`
}

func TestEveryPairingOfEras(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		home := harness.NewHome(t)
		c := p.start(t, home).Connect(&harness.Client{Version: p.client, Capabilities: answersAll, Answer: repeatQuestion})
		modern := p.client == harness.Modern

		assert.Subset(t, c.Tools(), []string{"fx__echo", "fx__resources_read", "fx__prompts_get"})
		echoed := c.Call("fx__echo", `{"text":"hi"}`)
		assert.Equal(t, "hi", echoed.Text())
		assert.Equal(t, modern, strings.Contains(string(echoed.Result), `"resultType":"complete"`))

		for tool, method := range map[string]string{"fx__elicit": "elicitation/create", "fx__sample": "sampling/createMessage"} {
			answer := c.Text(tool, `{"text":"why?"}`)
			assert.Contains(t, answer, `"method":"`+method+`"`)
			assert.Contains(t, answer, `"why?"`)
		}

		c.Request("tools/call", `{"_meta":{"progressToken":0},"name":"fx__progress","arguments":{"text":"half"}}`)
		assert.JSONEq(t, `{"progressToken":0,"progress":1,"message":"half"}`, string(c.Await("notifications/progress", 1).Params))

		refused := c.Call("fx__refuse", `{}`)
		refusal(t, refused, -32099, "it refused")
		assert.Equal(t, `{"n":9007199254740993}`, string(refused.Error.Data))

		assert.Contains(t, string(c.Request("prompts/list", `{}`).Result), `"fx__greet"`)
		assert.Contains(t, string(c.Request("prompts/get", `{"name":"fx__greet"}`).Result), `"prompt greet"`)
		completed := c.Request("completion/complete", `{"ref":{"type":"ref/prompt","name":"fx__greet"},"argument":{"name":"a","value":""}}`)
		assert.Contains(t, string(completed.Result), `\"name\":\"greet\"`)
		for _, uri := range []string{"fixture://a", "fixture://item/7", "fixture://unlisted"} {
			read := string(c.Request("resources/read", `{"uri":"`+uri+`"}`).Result)
			assert.Contains(t, read, uri)
			assert.Equal(t, modern, strings.Contains(read, `"resultType"`))
		}
		assert.Contains(t, c.Text("fx__resources_read", `{"uri":"fixture://b"}`), `"uri":"fixture://b"`)
		refusal(t, c.Request("resources/read", `{"uri":"other://a"}`), map[bool]int{false: -32002, true: -32602}[modern], "other://a")
	})
}

func TestAChangeInMidCallReachesTheClient(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		c := p.start(t, harness.NewHome(t), "-tools", "28", "-page", "30").Connect(&harness.Client{Version: p.client})
		listen(c, `{"toolsListChanged":true}`)
		assert.Len(t, c.Tools(), 45+4)
		assert.Equal(t, "last", c.Call("fx__tool_27", `{"content":[{"type":"text","text":"last"}]}`).Text())

		c.Request("tools/call", `{"_meta":{"progressToken":"p"},"name":"fx__grow"}`)
		c.Await("notifications/progress", 1)
		c.Await(toolsChanged, 1)
		assert.Contains(t, c.Tools(), "fx__grown")
	})
}

func TestLogsFollowTheLevelAskedFor(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		c := p.start(t, harness.NewHome(t)).Connect(&harness.Client{Version: p.client})
		call := `{"name":"fx__log","arguments":{"text":"wanted"}}`
		if p.client == harness.Modern {
			c.Text("fx__log", `{"text":"unasked"}`)
			call = `{"_meta":{"io.modelcontextprotocol/logLevel":"warning"},` + call[1:]
		} else {
			require.Nil(t, c.Request("logging/setLevel", `{"level":"warning"}`).Error)
		}
		c.Request("tools/call", call)
		assert.JSONEq(t, `{"level":"error","data":"wanted"}`, string(c.Await("notifications/message", 1).Params))
	})
}

func TestCancellingReachesTheServerUnderItsOwnID(t *testing.T) {
	t.Parallel()
	for _, era := range eras {
		home := homeWith(t, object{"fx": fixture(t, "-record", "seen")})
		c := start(home, "stdio").Connect(&harness.Client{Version: era})
		c.Send(c.Frame(`"mine"`, "tools/call", `{"name":"fx__sleep","arguments":{"ms":300}}`))
		harness.Eventually(t, "the call", func() bool { return received(home, "seen", `"sleep"`) == 1 })
		c.Send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"mine"}}`)

		var call harness.Message
		for _, line := range lines(home, "seen") {
			if strings.Contains(line, `"sleep"`) {
				require.NoError(t, json.Unmarshal([]byte(line), &call))
			}
		}
		harness.Eventually(t, "the cancellation", func() bool { return received(home, "seen", `{"requestId":`+string(call.ID)+`}`) == 1 })
		c.Text("fx__sleep", `{"ms":400}`)
		assert.Empty(t, c.Heard(""), "the late answer is dropped")
	}
}

func TestAParkedCallResumesOnlyOnceAndOnlyForItsOwnRequest(t *testing.T) {
	t.Parallel()
	home := homeWith(t, object{"fx": fixture(t, "-era", "legacy", "-record", "seen")})
	c := start(home, "http").Connect(&harness.Client{Version: harness.Modern, Capabilities: answersAll})
	var round struct{ RequestState string }
	require.NoError(t, json.Unmarshal(c.Call("fx__elicit", `{}`).Result, &round))
	retry := func(tool, responses string) harness.Message {
		return c.Request("tools/call", fmt.Sprintf(`{"name":%q,"requestState":%q,"inputResponses":%s}`, tool, round.RequestState, responses))
	}
	refusal(t, retry("fx__echo", `{}`), -32602, "another request")
	again := retry("fx__elicit", `{}`)
	assert.Contains(t, string(again.Result), "input_required", "a missing answer is asked for again")
	refusal(t, retry("fx__elicit", `{}`), -32602, "used already")

	require.NoError(t, json.Unmarshal(again.Result, &round))
	assert.Equal(t, `{"action":"decline"}`, retry("fx__elicit", `{"elicitation-1":{"action":"decline"}}`).Text())
	assert.Equal(t, 1, received(home, "seen", `"name":"elicit"`))
}

func TestRootsReachTheServer(t *testing.T) {
	t.Parallel()
	for _, era := range eras {
		home := homeWith(t, object{"old": fixture(t, "-era", "legacy"), "new": fixture(t, "-era", "modern")})
		c := start(home, "stdio").Connect(&harness.Client{Version: era, Capabilities: answersAll, Answer: repeatQuestion})
		assert.Contains(t, c.Text("old__roots", `{}`), "roots/list")
		assert.Contains(t, c.Text("new__roots", `{}`), "roots/list")
	}
}

func TestALegacyServerThatIgnoresOrDiesOfTheProbeIsStillReached(t *testing.T) {
	t.Parallel()
	home := homeWith(t, object{
		"ignores": fixture(t, "-era", "legacy", "-on-discover", "ignore"),
		"dies":    fixture(t, "-era", "legacy", "-on-discover", "exit"),
	})
	c := start(home, "stdio").Connect(&harness.Client{Version: harness.Modern})
	assert.Equal(t, "a", c.Text("ignores__echo", `{"text":"a"}`))
	assert.Equal(t, "b", c.Text("dies__echo", `{"text":"b"}`))
}

func TestALegacyClientGetsNonObjectStructuredContentAsText(t *testing.T) {
	t.Parallel()
	home := homeWith(t, object{"fx": fixture(t, "-era", "modern", "-define", "tools")})
	home.Write("tools", `{"name":"list","inputSchema":{"type":"object"},"outputSchema":{"type":"array"}}`)
	c := connect(home)
	assert.NotContains(t, string(c.Request("tools/list", `{}`).Result), "outputSchema")
	assert.Equal(t, `{"content":[{"type":"text","text":"[1,2]"}]}`,
		string(c.Call("fx__list", `{"resultType":"complete","content":[],"structuredContent":[1,2]}`).Result))
}
