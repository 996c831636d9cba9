package proxy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

// intercepting is the entry of a legacy fixture on HTTP, whose requests go to fault if they hold the text given.
func intercepting(t *testing.T, home *harness.Home, text string, fault func(http.ResponseWriter, harness.Message)) object {
	address := harness.FreeAddress(t)
	harness.Listen(t, home.Program(harness.Fixture(t), "-http", address, "-era", "legacy"), address)
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var m harness.Message
		if json.Unmarshal(body, &m) == nil && bytes.Contains(body, []byte(text)) {
			fault(w, m)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		relay.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return object{"url": front.URL, "transport": "streamable-http"}
}

func TestARefusalThatOnlyMentionsASessionIsNotSentAgain(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	var calls atomic.Int32
	home.Servers(object{"fx": intercepting(t, home, "tools/call", func(w http.ResponseWriter, _ harness.Message) {
		calls.Add(1)
		http.Error(w, "booked, but the training session is full", http.StatusBadRequest)
	})})
	refusal(t, connect(home).Call("fx__echo", `{}`), -32603, "session is full")
	assert.EqualValues(t, 1, calls.Load())
}

func TestAServerThatNeverListsItsToolsIsPaused(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Servers(object{"fx": intercepting(t, home, "tools/list", func(w http.ResponseWriter, _ harness.Message) {
		w.WriteHeader(http.StatusInternalServerError)
	})})
	c := connect(home)
	for range 3 {
		refusal(t, c.Call("fx__echo", `{}`), -32603, "500")
	}
	refusal(t, c.Call("fx__echo", `{}`), -32603, "paused")
}

func TestAListThatAServerRefusesDoesNotPauseItsTools(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Servers(object{"fx": intercepting(t, home, "resources/list", func(w http.ResponseWriter, m harness.Message) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32000,"message":"not for you"}}`, m.ID)
	})})
	c := connect(home)
	for range 4 {
		assert.Contains(t, c.Text("fx__resources_list", `{}`), "not for you")
	}
	assert.Equal(t, "hi", c.Text("fx__echo", `{"text":"hi"}`))
}

func TestAPauseIsLoggedOnceHoweverManyCallsMeetIt(t *testing.T) {
	t.Parallel()
	proxy := start(homeWith(t, object{"fx": fixture(t, "-exit", "3")}), "stdio")
	c := proxy.Connect(&harness.Client{})
	for range 100 {
		require.NotNil(t, c.Call("fx__echo", `{}`).Error)
	}
	proxy.In.Close()
	proxy.Exit()
	// On a slow machine a pause may end and another begin.
	assert.Contains(t, []int{1, 2, 3}, strings.Count(proxy.Log(), "paused"))
}

func TestAServerThatIsStartingHoldsUpNoOtherUnderSearch(t *testing.T) {
	t.Parallel()
	c := connect(homeWith(t, object{"fx": fixture(t), "hung": with(fixture(t, "-delay", "1h"), "connectionTimeoutMs", 600_000)}), "--search")
	c.Send(c.Frame(`"waits"`, "tools/call", `{"name":"tools_call","arguments":{"name":"hung__echo"}}`))
	assert.Equal(t, "hi", c.Text("tools_call", `{"name":"fx__echo","arguments":{"text":"hi"}}`))
}
