package proxy

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

func TestABadMessageFailsAlone(t *testing.T) {
	t.Parallel()
	for _, front := range []string{"stdio", "http"} {
		c := start(homeWith(t, object{"fx": fixture(t)}), front).Connect(&harness.Client{})
		for i, test := range []struct {
			raw, id string
			code    int
		}{
			{`{"jsonrpc":"2.0","id":"a","method":`, `"a"`, -32700},
			{`hello`, `null`, -32700},
			{strings.Repeat("[", 100_000), `null`, -32700},
			{`{"jsonrpc":"2.0","id":"b","id":"c","method":"ping"}`, `"b"`, -32600},
			{`{"jsonrpc":"2.0","id":null,"method":"ping"}`, `null`, -32600},
			{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, `null`, -32600},
			{`[{"jsonrpc":"2.0","id":"d","method":"ping"}]`, `null`, -32600},
			{`{"jsonrpc":"2.0","id":"e","method":"tools/call","params":[]}`, `"e"`, -32602},
			{`{"jsonrpc":"2.0","id":"f","method":"tools/list","params":{"cursor":"x"}}`, `"f"`, -32602},
			{`{"jsonrpc":"2.0","id":"g","method":"nothing"}`, `"g"`, -32601},
		} {
			c.Send(test.raw)
			answer := c.Await("", i+1)
			refusal(t, answer, test.code, "")
			assert.Equal(t, test.id, string(answer.ID), "%.50s", test.raw)
		}
		refusal(t, c.Call("fx__malformed", `{}`), -32603, "malformed")
		assert.Equal(t, "fine", c.Text("fx__echo", `{"text":"fine"}`))
	}
}

func TestAnOversizedMessageFailsOnlyItsCall(t *testing.T) {
	t.Parallel()
	c := connect(homeWith(t, object{"fx": fixture(t)}))
	pid := c.Text("fx__pid", `{}`)
	refusal(t, c.Call("fx__big", fmt.Sprintf(`{"bytes":%d}`, 65<<20)), -32603, "64 MiB")
	refusal(t, c.Call("fx__echo", `{"text":"`+strings.Repeat("x", 65<<20)+`"}`), -32600, "64 MiB")
	assert.Equal(t, pid, c.Text("fx__pid", `{}`))
}

func TestAServerThatStopsReadingFailsOnlyItsCalls(t *testing.T) {
	t.Parallel()
	c := connect(homeWith(t, object{"deaf": with(fixture(t), "requestTimeoutMs", 1500), "fx": fixture(t)}))
	c.Text("deaf__deaf", `{}`)
	for i := range 3 {
		c.Send(c.Frame(fmt.Sprintf(`"%d"`, i), "tools/call", `{"name":"deaf__echo","arguments":{"text":"`+strings.Repeat("x", 1<<20)+`"}}`))
	}
	assert.Equal(t, "fine", c.Text("fx__echo", `{"text":"fine"}`))
	refusal(t, c.Await("", 3), -32603, "timed out")
}

func TestAClientThatStopsReadingHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	proxy := start(homeWith(t, object{"fx": fixture(t)}), "http")
	stalled, other := proxy.Connect(&harness.Client{}), proxy.Connect(&harness.Client{})
	for i, call := range []string{`"name":"fx__big","arguments":{"bytes":16000000}`, `"name":"fx__log","arguments":{"text":"` + strings.Repeat("x", 8<<20) + `"}`} {
		response, err := stalled.Do(t.Context(), http.MethodPost, stalled.Frame(fmt.Sprintf(`"%d"`, i), "tools/call", "{"+call+"}"))
		require.NoError(t, err)
		defer response.Body.Close()
	}
	assert.Equal(t, "fine", other.Text("fx__echo", `{"text":"fine"}`))
}

func TestAnEntryThatPointsAtTheProxyFailsAlone(t *testing.T) {
	t.Parallel()
	address := harness.FreeAddress(t)
	home := homeWith(t, object{
		"fx":      fixture(t),
		"direct":  object{"command": harness.Binary(t), "args": []string{"proxy"}},
		"wrapped": object{"command": "sh", "args": []string{"-c", harness.Binary(t) + " proxy --server wrapped"}},
		"remote":  object{"url": "http://" + address + "/mcp", "transport": "streamable-http"},
		"nested":  object{"command": harness.Binary(t), "args": []string{"proxy", "--server", "fx", "--no-prefix"}},
	})
	proxy := home.Start("proxy", "--http", address, "--no-auth")
	harness.Eventually(t, "the proxy", func() bool { return strings.Contains(proxy.Log(), "Listening") })
	c := (&harness.Client{}).HTTP(t, "http://"+address+"/mcp")
	for _, server := range []string{"direct", "wrapped", "remote"} {
		refusal(t, c.Call(server+"__fx__echo", `{}`), -32603, "points at the proxy itself")
	}
	assert.Equal(t, "fine", c.Text("nested__echo", `{"text":"fine"}`))
	assert.Len(t, c.Tools(), 2*(17+4))
}
