//go:build interop

package bridge

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

// resources has the official Go SDK subscribe, in each era.
func (s suite) resources(t *testing.T) {
	for _, version := range []string{harness.Legacy, harness.Modern} {
		updates := make(chan string, 100)
		client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
			ResourceUpdatedHandler: func(_ context.Context, update *mcp.ResourceUpdatedNotificationRequest) { updates <- update.Params.URI },
		})
		session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: s.configured(t, object{}).Command("serve")}, &mcp.ClientSessionOptions{ProtocolVersion: version})
		require.NoError(t, err)
		require.Equal(t, version, session.InitializeResult().ProtocolVersion)

		list, err := session.ListResources(t.Context(), nil)
		require.NoError(t, err)
		i := slices.IndexFunc(list.Resources, func(r *mcp.Resource) bool { return r.Name == s.Sessions.Guest })
		require.GreaterOrEqual(t, i, 0)
		uri := list.Resources[i].URI
		require.NoError(t, session.Subscribe(t.Context(), &mcp.SubscribeParams{URI: uri}))

		s.Say(t, "owner", "in another conversation")
		s.Say(t, "guest", "pushed under "+version)
		harness.Eventually(t, "an update for the message and for its answer", func() bool { return len(updates) >= 2 })
		assert.Equal(t, []string{uri, uri}, []string{<-updates, <-updates})
		read, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})
		require.NoError(t, err)
		assert.Contains(t, read.Contents[0].Text, "pushed under "+version)
		require.NoError(t, session.Close())
	}
}

// fronts puts the bridge behind the proxy, in each way that there is.
func (s suite) fronts(t *testing.T) {
	home := s.configured(t, object{"fixture": harness.FixtureEntry(t)})
	serve, proxy := home.Serve("serve", "--no-auth"), home.Serve("proxy", "--channels", "--no-auth")
	merged := []*harness.Client{home.Start("proxy", "--channels").Connect(new(harness.Client)), proxy.Connect(new(harness.Client))}
	legacy := append([]*harness.Client{serve.Connect(new(harness.Client)), serve.Connect(new(harness.Client))}, merged...)
	modern := []*harness.Client{serve.Connect(&harness.Client{Version: harness.Modern}), proxy.Connect(&harness.Client{Version: harness.Modern})}

	uri := "openclaw://conversations/" + s.Sessions.Guest
	for _, c := range merged {
		assert.Subset(t, c.Tools(), []string{"messages_send", "fixture__echo"})
	}
	for _, c := range legacy {
		assert.Contains(t, string(c.Greeting.Result), "claude/channel/permission")
		assert.Contains(t, c.Text("conversations_list", "{}"), "conversations: 3")
		require.Nil(t, c.Request("resources/subscribe", harness.JSON(object{"uri": uri})).Error)
	}
	for _, c := range modern {
		c.Send(c.Frame(`"l"`, "subscriptions/listen", harness.JSON(object{"notifications": object{"resourceSubscriptions": []string{uri}}})))
		c.Await("notifications/subscriptions/acknowledged", 1)
	}
	s.Say(t, "guest", "to every front")
	for _, c := range slices.Concat(legacy, modern) {
		c.AwaitText("to every front")
		assert.Contains(t, string(c.Await("notifications/resources/updated", 1).Params), uri)
	}
	for _, c := range legacy {
		c.Await(harness.ClaudeChannel, 1)
		assert.Equal(t, []string{"to every front"}, c.Pushed())
	}

	// A verdict goes to the client that asked, and to no other.
	for _, c := range []*harness.Client{legacy[0], merged[0]} {
		c.AskPermission("abcde")
		c.AwaitEvent(func(e harness.Event) bool { return e.Type == "claude_permission_request" })
	}
	s.Say(t, "owner", "yes abcde")
	for _, c := range []*harness.Client{legacy[0], merged[0]} {
		assert.Contains(t, string(c.Await(harness.ClaudePermission, 1).Params), "allow")
	}
	assert.Empty(t, legacy[1].Heard(harness.ClaudePermission))

	require.Empty(t, merged[1].Complaint("messages_send", object{"session_key": s.Sessions.Guest, "text": "through the proxy"}))
	assert.Len(t, s.Outbound(t, "through the proxy"), 1)
}

// claudeCode checks that the real client, which opens in the modern era and takes no channel there, ends up in the legacy one.
func (s suite) claudeCode(t *testing.T) {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		http.Error(w, `{"type":"error","error":{"type":"invalid_request_error","message":"there is no model"}}`, http.StatusBadRequest)
	}))
	defer model.Close()
	home := s.configured(t, object{})
	home.Env = append(home.Env, "ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_API_KEY=unused", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	stdio := func(args ...string) object { return object{"command": harness.Binary(t), "args": args} }
	servers := home.Write("mcp.json", harness.JSON(object{"mcpServers": object{
		"serve": stdio("serve"),
		"proxy": stdio("proxy", "--channels"),
		"http":  object{"type": "http", "url": home.Serve("serve", "--no-auth").URL},
		"off":   stdio("serve", "--claude-channel-mode", "off"),
	}}))
	home.Wait(home.Program(harness.Tool(t, "claude"), "-p", "hello", "--mcp-config", servers, "--debug-file", home.Path("claude.log")))

	eras := map[string]string{}
	for line := range strings.Lines(home.Read("claude.log")) {
		if _, era, ok := strings.Cut(line, `"protocolEra":"`); ok {
			eras[strings.Split(line, `"`)[1]], _, _ = strings.Cut(era, `"`)
		}
	}
	assert.Equal(t, map[string]string{"serve": "legacy", "proxy": "legacy", "http": "legacy", "off": "modern"}, eras)
}
