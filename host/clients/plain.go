package clients

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clawmcp/clawmcp/host/registry"
	"github.com/clawmcp/clawmcp/sdk"
	"github.com/clawmcp/clawmcp/sdk/json5"
)

// authored is a server's entry in today's spellings, with its variables as written.
func authored(server *registry.Server) *json5.Node {
	entry, _ := json5.Parse(server.Authored) // the registry encoded it
	return registry.Canonical(entry)
}

// plain is the part of a server that clients have in common.
func plain(server *registry.Server) sdk.Server {
	entry := authored(server)
	s := sdk.Server{
		Transport: server.Transport, Include: server.Filter.Include, Exclude: server.Filter.Exclude, Parallel: server.Parallel,
	}
	if entry.Get("connectionTimeoutMs") != nil {
		s.ConnectTimeout = server.ConnectTimeout
	}
	if entry.Get("requestTimeoutMs") != nil {
		s.RequestTimeout = server.RequestTimeout
	}
	// The keys of the other transport have no effect in the registry, and are fatal to Codex.
	if server.Transport != registry.Stdio {
		s.URL, s.Headers = strings.TrimSpace(textOf(entry.Get("url"))), textsOf(entry.Get("headers"))
		return s
	}
	s.Command, s.Env = textOf(entry.Get("command")), textsOf(entry.Get("env"))
	if server.Cwd != "" {
		s.Cwd = textOf(entry.Get("cwd"))
	}
	for i := range server.Args {
		s.Args = append(s.Args, entry.Get("args").Items[i].Text)
	}
	for _, key := range server.BlockedEnv() {
		delete(s.Env, key)
	}
	return s
}

func textOf(n *json5.Node) string {
	if n == nil {
		return ""
	}
	return n.Text
}

// textsOf spells numbers and booleans as text too, which is all that clients take.
func textsOf(object *json5.Node) map[string]string {
	if object == nil {
		return nil
	}
	texts := make(map[string]string, len(object.Members))
	for _, member := range object.Members {
		texts[member.Key] = member.Value.Text
	}
	return texts
}

// needsProxy says why only clawmcp can run a server as it is defined, whichever the client. It is empty if there is no such reason.
func (p *projection) needsProxy(server *registry.Server) string {
	glob := func(pattern string) bool { return strings.Contains(pattern, "*") }
	stored := slices.DeleteFunc(variablesOf(server), func(name string) bool { return !p.registry.Config.Stored(name) })
	switch remote := server.Remote(); {
	case !registry.BuiltIn(server.Transport):
		return fmt.Sprintf("the transport %s is a clawmcp plugin", server.Transport)
	case remote && server.OAuth != nil:
		return "its OAuth login is held by clawmcp"
	case remote && (server.Insecure || server.ClientCert != "" || server.ClientKey != ""):
		return "it has TLS settings"
	case slices.ContainsFunc(server.Filter.Include, glob) || slices.ContainsFunc(server.Filter.Exclude, glob):
		return "its tool filter has a *"
	case p.limited[server]:
		return "OpenClaw's tool policy limits its tools"
	case server.Serial:
		return "its calls must run one at a time"
	case server.Protocol != "":
		return "its protocol revision is pinned"
	case !remote && len(server.PassEnv) > 0:
		return "it has passEnv"
	case len(stored) > 0:
		return fmt.Sprintf("${%s} is set in OpenClaw's own files, which %s does not read", stored[0], p.Title)
	case p.lasting:
		return secretIn(authored(server))
	}
	return ""
}

// secretIn says where an entry spells out what may be a secret, by the same rule that masks it in `show`.
func secretIn(entry *json5.Node) string {
	masked := registry.Mask(entry)
	for _, member := range entry.Members {
		if !member.Value.Equal(masked.Get(member.Key)) {
			return "a literal secret in " + member.Key + " stays out of this file"
		}
	}
	return ""
}
