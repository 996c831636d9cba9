package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/clawmcp/clawmcp/host/doctor"
	"github.com/clawmcp/clawmcp/host/registry"
	"github.com/clawmcp/clawmcp/host/term"
)

// editor saves changes to the registry, and clears the logins that they leave without a use.
func (a *app) editor() (registry.Editor, error) {
	store, err := a.tokens()
	if err != nil {
		return registry.Editor{}, err
	}
	paths, err := a.paths()
	return registry.Editor{Paths: paths, Redactor: a.redactor, Logout: store.Logout}, err
}

// save makes one change to the registry, and returns the draft that was saved.
func (a *app) save(ctx context.Context, change func(*registry.Draft) error) (saved *registry.Draft, err error) {
	editor, err := a.editor()
	if err != nil {
		return nil, err
	}
	err = editor.Update(ctx, func(d *registry.Draft) error { saved = d; return change(d) })
	return saved, err
}

// saveServer makes a change to one server and reports it. done takes the name and the config's path.
func (a *app) saveServer(ctx context.Context, name, done string, change func(*registry.Draft) error) error {
	draft, err := a.save(ctx, change)
	if err != nil {
		return err
	}
	if draft.Server(name) == nil {
		done = "Removed MCP server %q from %s."
	}
	fmt.Fprintln(a.out, term.Line(fmt.Sprintf(done, strings.TrimSpace(name), draft.Before.Config.Paths.File)))
	a.advise(draft, name)
	return nil
}

// advise says what the user should know now about a server that was just saved.
func (a *app) advise(draft *registry.Draft, name string) {
	server := draft.Server(name)
	if server == nil {
		return
	}
	for _, finding := range doctor.AfterSave(draft.Before.Config, server) {
		if finding.Fix != "" {
			finding.Message += "; run `" + finding.Fix + "`"
		}
		a.warnf("server %q: %s", server.Name, finding.Message)
	}
	if server.OAuth == nil || server.OAuth.PerRequester || !server.Remote() {
		return
	}
	if s := (serverStatus{server: server}); a.readLogin(&s) == nil && !s.AuthStatus.HasTokens && server.OAuth.AuthProfileID == "" {
		a.printf("Run `%s` to authorize it.", term.Command("login", server.Name))
	}
}
