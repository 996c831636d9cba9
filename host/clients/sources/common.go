package sources

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clawmcp/clawmcp/host/registry"
	"github.com/clawmcp/clawmcp/sdk"
	"github.com/clawmcp/clawmcp/sdk/json5"
)

// launch reads the keys that nearly every client has.
func (r *reader) launch() {
	kind := r.text("type", "transport")
	_, command := r.peek("command")
	_, url := r.peek("url", "serverUrl")
	if command != nil && (url == nil || kind == "" || kind == "stdio") {
		r.Command, r.Args = r.text("command"), r.list("args")
		r.local()
	} else if url != nil {
		r.remote(kind, r.text("url", "serverUrl"))
		r.table(r.Headers, "headers")
	}
}

// local reads what goes with a command.
func (r *reader) local() {
	r.table(r.Env, "env")
	if r.Cwd = r.text("cwd"); r.file.project {
		// The registry's servers start anywhere, but this one counts on its project's folder.
		r.Cwd = absolute(r.file.dir, r.Cwd)
	}
}

// remote sets the address, and always the transport, since the registry's default is not the clients'.
func (r *reader) remote(kind, url string) {
	r.URL, r.Transport = url, registry.StreamableHTTP
	switch strings.ToLower(strings.NewReplacer("-", "", "_", "", " ", "").Replace(kind)) {
	case "http", "streamablehttp":
	case "sse":
		r.Transport = registry.SSE
	case "":
		if path, _, _ := strings.Cut(url, "?"); strings.HasSuffix(strings.TrimSuffix(path, "/"), "/sse") {
			r.Transport = registry.SSE
			r.notef("it names no type, and its url ends in /sse, so it was taken for SSE")
		}
	default:
		r.fail(fmt.Errorf("its type %q is none of stdio, sse and http", kind))
	}
}

// authorization sets that header, in place of any other spelling of it.
func (r *reader) authorization(value string) {
	maps.DeleteFunc(r.Headers, func(name, _ string) bool { return strings.EqualFold(name, "Authorization") })
	r.Headers["Authorization"] = value
}

// filter reads lists of exact tool names.
func (r *reader) filter(include, exclude []string) {
	r.Filter.Include, r.Filter.Exclude = append(r.Filter.Include, include...), append(r.Filter.Exclude, exclude...)
	if slices.ContainsFunc(slices.Concat(include, exclude), func(tool string) bool { return strings.Contains(tool, "*") }) {
		r.notef("a * in its tool lists matched nothing there; here it matches any text")
	}
	if include != nil && len(include) == 0 {
		r.Filter.Exclude = []string{"*"} // an empty list offered no tool
	}
}

// oauthKeys are a client's names for the OAuth settings.
type oauthKeys struct{ id, secret, scope, redirect []string }

// oauth reads the login settings. Any of them shows that the server wants a login.
func (r *reader) oauth(keys oauthKeys) {
	if r.URL == "" {
		return
	}
	r.Own.ClientID = cmp.Or(r.text(keys.id...), r.Own.ClientID)
	r.OAuth.RedirectURL = cmp.Or(r.text(keys.redirect...), r.OAuth.RedirectURL)
	if _, scope := r.peek(keys.scope...); scope.Is(json5.Array) {
		r.OAuth.Scope = strings.Join(r.list(keys.scope...), " ")
	} else if scope != nil {
		r.OAuth.Scope = r.text(keys.scope...)
	}
	if key, _ := r.peek(keys.secret...); key != "" {
		secret := r.text(key)
		if _, ok := sdk.SoleVariable(secret); ok {
			r.Own.ClientSecret = secret
		} else {
			delete(r.taken, key)
			r.notef("%s is a literal secret; put it in a variable and give that to `clawmcp configure --oauth-client-secret`", key)
		}
	}
	if r.Own.ClientID+r.OAuth.RedirectURL+r.OAuth.Scope != "" {
		r.Auth = "oauth"
	}
}

func keys(names ...string) []string { return names }
