//go:build stress && linux

package stress

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/clawmcp/clawmcp/test/harness"
)

// A caller is one client. Each of its calls carries a tag, [name-count@server], which no other call has.
type caller struct {
	*harness.Client
	t       *testing.T
	ledger  *ledger
	name    string
	random  *rand.Rand
	servers []*server
	count   int
}

// connect makes the nth client. Eras alternate, and one pair in four answers questions.
func (r *run) connect(t *testing.T, name string, n int) *caller {
	c := &caller{
		Client: &harness.Client{Version: []string{harness.Legacy, harness.Modern}[n%2]},
		t:      t, ledger: r.ledger, name: name, random: rand.New(rand.NewPCG(r.seed, uint64(n+1))), servers: r.config.servers,
	}
	if n/2%4 == 0 {
		c.Capabilities, c.Answer = `{"elicitation":{}}`, c.answer
		// A legacy one gets processes of its own, so each keeps to a few servers. They overlap with the next one's.
		first := n / 8 * 3 % (r.servers - 5)
		c.servers = c.servers[first : first+5]
	}
	r.proxy.Connect(c.Client)
	return c
}

func (c *caller) answer(question harness.Message) string {
	var params struct{ Message string }
	assert.NoError(c.t, json.Unmarshal(question.Params, &params))
	assert.True(c.t, strings.HasPrefix(params.Message, "["+c.name+"-"), "%s was asked %s", c.name, question.Params)
	return acceptance(params.Message)
}

func acceptance(tag string) string { return `{"action":"accept","content":{"for":"` + tag + `"}}` }

// callAny makes a call of a random kind.
func (c *caller) callAny() {
	server, tool := c.servers[c.random.IntN(len(c.servers))], "echo"
	switch n := c.random.IntN(1000); {
	case n < 2:
		c.abandon(server)
		return
	case n < 20:
		tool = "progress"
	case n < 25:
		tool = "log"
	case n < 300 && c.Answer != nil:
		tool = "elicit"
	}
	c.call(server, tool)
}

// params gives every call the same progress token, as clients that know nothing of each other do.
func (c *caller) params(s *server, tool, text string, ms int) string {
	return fmt.Sprintf(`{"_meta":{"progressToken":1},"name":"%s__%s","arguments":{"text":"%s","ms":%d}}`, s.name, tool, text, ms)
}

func (c *caller) newTag(s *server) string {
	c.count++
	return fmt.Sprintf("[%s-%d@%s]", c.name, c.count, s.name)
}

// call reports whether the call succeeded.
func (c *caller) call(s *server, tool string) bool {
	tag := c.newTag(s)
	text := tag
	if c.random.IntN(2000) == 0 {
		text += strings.Repeat("x", 300_000) // more than a pipe holds
	}
	reply, want := c.Request("tools/call", c.params(s, tool, text, 0)), text
	if reply.Error != nil {
		// A fault may fail a call, but only as a failure of the server that was called.
		if message := reply.Error.Message; !s.fickle || !strings.HasPrefix(message, `unknown tool "`+s.name+"__") {
			assert.Contains(c.t, message, `server "`+s.name+`"`, tag)
		}
		c.ledger.failed(reply.Error.Message)
		return false
	}
	if tool == "elicit" {
		want = acceptance(text)
	}
	if got := reply.Text(); got != want {
		c.t.Errorf("%s of %s was answered with %.200q", tool, tag, got)
	}
	c.ledger.succeeded(tag)
	return true
}

// abandon gives up on a call in mid-flight, in the way of the client's era.
func (c *caller) abandon(s *server) {
	tag := c.newTag(s)
	id := `"` + tag + `"`
	ctx, cancel := context.WithCancel(c.t.Context())
	defer cancel()
	stop := time.AfterFunc(time.Duration(c.random.IntN(40))*time.Millisecond, func() {
		if c.Version == harness.Legacy {
			discard(c.Do(ctx, http.MethodPost, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":`+id+`}}`))
		}
		cancel()
	})
	defer stop.Stop()
	discard(c.Do(ctx, http.MethodPost, c.Frame(id, "tools/call", c.params(s, "progress", tag, 50))))
}

// leave ends the session, and checks that all that the client heard was its own.
func (c *caller) leave() {
	if c.Version == harness.Legacy {
		discard(c.Do(c.t.Context(), http.MethodDelete, ""))
	}
	c.t.Cleanup(c.Transport.(*http.Transport).CloseIdleConnections)
	assert.Empty(c.t, c.Heard(""), "replies that %s never asked for", c.name)
	for _, method := range []string{"notifications/progress", "notifications/message"} {
		for _, m := range c.Heard(method) {
			assert.True(c.t, strings.Contains(string(m.Params), "["+c.name+"-"), "%s heard %.200s", c.name, m.Params)
		}
	}
}

func discard(response *http.Response, err error) {
	if err == nil {
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
}
