package proxy

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

func TestHTTPClientsNeverSeeEachOthersMessages(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		if p.front != "http" {
			p.front, p.client = "http", "" // in place of stdio, a mix of eras
		}
		proxy := p.start(t, harness.NewHome(t))
		var group sync.WaitGroup
		for i := range 6 {
			name, version := fmt.Sprintf("client-%d", i), p.client
			if version == "" {
				version = eras[i%2]
			}
			asks := proxy.Connect(&harness.Client{Version: version, Capabilities: answersAll, Answer: func(q harness.Message) string {
				assert.Contains(t, string(q.Params), name)
				return `{"by":"` + name + `"}`
			}})
			plain := proxy.Connect(&harness.Client{Version: version})
			group.Go(func() {
				for _, tool := range []string{"fx__elicit", "fx__sample"} {
					assert.Equal(t, `{"by":"`+name+`"}`, asks.Call(tool, `{"text":"`+name+`","ms":30}`).Text())
				}
			})
			group.Go(func() {
				plain.Request("tools/call", `{"_meta":{"progressToken":1},"name":"fx__progress","arguments":{"text":"`+name+`","ms":60}}`)
				if progress := plain.Heard("notifications/progress"); assert.Len(t, progress, 1) {
					assert.Contains(t, string(progress[0].Params), name)
				}
				assert.Empty(t, plain.Heard("elicitation/create"))
			})
		}
		group.Wait()
	})
}

func TestASubscriptionReachesOnlyItsSubscribers(t *testing.T) {
	const updated = "notifications/resources/updated"
	eachPairing(t, func(t *testing.T, p pairing) {
		proxy := p.start(t, harness.NewHome(t))
		subscriber := func(uri string) *harness.Client {
			c := proxy.Connect(&harness.Client{Version: p.client})
			if listen(c, `{"resourceSubscriptions":["`+uri+`"]}`); p.client == harness.Legacy {
				require.Nil(t, c.Request("resources/subscribe", `{"uri":"`+uri+`"}`).Error)
			}
			return c
		}
		a := subscriber("fixture://a")
		if p.front == "http" {
			b := subscriber("fixture://b")
			a.Text("fx__touch", `{"text":"fixture://b"}`)
			assert.Contains(t, string(b.Await(updated, 1).Params), "fixture://b")
		}
		a.Text("fx__touch", `{"text":"fixture://a"}`)
		assert.Contains(t, string(a.Await(updated, 1).Params), "fixture://a")
	})
}

func TestASubscriptionOutlivesTheServer(t *testing.T) {
	t.Parallel()
	c := connect(homeWith(t, object{"fx": fixture(t)}))
	require.Nil(t, c.Request("resources/subscribe", `{"uri":"fixture://a"}`).Error)
	require.NotNil(t, c.Call("fx__crash", `{}`).Error)
	c.Text("fx__touch", `{"text":"fixture://a"}`)
	c.Await("notifications/resources/updated", 1)
}

func TestASessionTakesItsOwnServersWithIt(t *testing.T) {
	t.Parallel()
	proxy := start(homeWith(t, object{"fx": fixture(t)}), "http")
	first, second := proxy.Connect(&harness.Client{}), proxy.Connect(&harness.Client{})
	asks := proxy.Connect(&harness.Client{Capabilities: answersAll})
	shared, own := first.Text("fx__pid", `{}`), asks.Text("fx__pid", `{}`)
	require.NotEqual(t, shared, own)

	for _, c := range []*harness.Client{asks, first} {
		response, err := c.Do(t.Context(), http.MethodDelete, "")
		require.NoError(t, err)
		response.Body.Close()
	}
	awaitExit(t, own)
	require.Equal(t, shared, second.Text("fx__pid", `{}`))
	refusal(t, asks.Request("ping", `{}`), -32600, "send initialize again")
}
