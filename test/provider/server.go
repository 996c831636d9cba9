package provider

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/clawmcp/clawmcp/test/harness"
)

// Greeting is what both tools answer.
const Greeting = "you are logged in"

func (p *Provider) routeServer(mux *http.ServeMux, base string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "protected", Version: "1"}, nil)
	for _, name := range []string{"whoami", "admin"} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: Greeting}}}, nil, nil
		})
	}
	same := func(*http.Request) *mcp.Server { return server }
	for path, handler := range map[string]http.Handler{"/mcp": mcp.NewStreamableHTTPHandler(same, nil), "/sse": mcp.NewSSEHandler(same, nil)} {
		metadata := "/.well-known/oauth-protected-resource" + path
		mux.Handle(path, p.guard(base+metadata, handler))
		mux.HandleFunc(metadata, func(w http.ResponseWriter, r *http.Request) {
			if !p.faulted(Resource, w, r) {
				reply(w, http.StatusOK, harness.Object{
					"resource": base + path, "authorization_servers": []string{p.Issuer}, "scopes_supported": []string{ReadScope},
				})
			}
		})
	}
}

// guard lets a request through if its token is live and has the scope for it.
func (p *Provider) guard(metadata string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.faulted(MCP, w, r) {
			return
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		p.mu.Lock()
		g := p.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		p.mu.Unlock()
		status, code, scope := http.StatusUnauthorized, "invalid_token", ReadScope
		if time.Now().Before(g.expires) {
			if !bytes.Contains(body, []byte(`"name":"admin"`)) || slices.Contains(strings.Fields(g.scope), AdminScope) {
				next.ServeHTTP(w, r)
				return
			}
			status, code, scope = http.StatusForbidden, "insufficient_scope", AdminScope
		}
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error=%q, scope=%q, resource_metadata=%q`, code, scope, metadata))
		// Careless servers repeat the token, and the client must not.
		Refuse(status, code, "refused "+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))(w, r)
	})
}
