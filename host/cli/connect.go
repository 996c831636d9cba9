package cli

import (
	"context"
	"fmt"

	"github.com/clawmcp/clawmcp/host/catalog"
	"github.com/clawmcp/clawmcp/host/journal"
	"github.com/clawmcp/clawmcp/host/registry"
	"github.com/clawmcp/clawmcp/host/term"
	"github.com/clawmcp/clawmcp/host/upstream"
)

// dialer makes what connections share. Nothing starts until one is opened.
func (a *app) dialer() (*upstream.Dialer, error) {
	paths, err := a.paths()
	if err != nil {
		return nil, err
	}
	host, err := a.plugins()
	if err != nil {
		return nil, err
	}
	store, err := a.tokens()
	if err != nil {
		return nil, err
	}
	record := journal.Open(paths.Own("logs"), a.log)
	a.atExit(record.Flush)
	return &upstream.Dialer{
		Plugins: host, Redactor: a.redactor, Log: a.log, Journal: record, Version: Version(),
		Tokens: func(server *registry.Server) upstream.TokenSource { return store.Source(server) },
	}, nil
}

// probe checks servers side by side, with live progress on a terminal.
func (a *app) probe(ctx context.Context, servers []*registry.Server) ([]catalog.Report, error) {
	dialer, err := a.dialer()
	if err != nil {
		return nil, err
	}
	names := make([]string, len(servers))
	for i, server := range servers {
		names[i] = server.Name
	}
	progress := a.errOut.Progress(names...)
	defer progress.Stop()
	reports := catalog.Probe(ctx, dialer, servers, func(r catalog.Report) {
		note := "failed"
		if tools, _ := r.Count(); r.Err == nil {
			note = count(tools, "tool")
		}
		progress.Done(r.Server.Name, r.Err == nil, note)
	})
	return reports, ctx.Err()
}

// An opened is one server, connected for one command.
type opened struct {
	server *registry.Server
	view   *catalog.View
	tools  []*catalog.Tool
}

// open connects to the server in SERVER[.TOOL], and returns the tool's name, if any.
func (a *app) open(ctx context.Context, selector string, options upstream.Options) (*opened, string, error) {
	reg, err := a.registry()
	if err != nil {
		return nil, "", err
	}
	name, tool := reg.Split(selector)
	server, err := catalog.Usable(reg, name)
	if err != nil {
		return nil, "", err
	}
	if tool != "" && !server.Filter.Allows(tool) {
		return nil, "", fmt.Errorf("server %q: its tool filter hides %q; see `%s`", name, tool, term.Command("show", name))
	}
	dialer, err := a.dialer()
	if err != nil {
		return nil, "", err
	}
	c := catalog.New(catalog.Options{Dialer: dialer, Quiet: true}, catalog.Plan{Entries: catalog.Entries([]*registry.Server{server})})
	a.atExit(c.Close)
	defer a.errOut.Progress(name).Stop()
	o := &opened{server: server, view: c.Open(options)}
	o.tools, err = o.view.ServerTools(ctx, name)
	return o, tool, err
}

// tool finds a tool by its server's name for it.
func (o *opened) tool(name string) (*catalog.Tool, error) {
	var names []string
	for _, tool := range o.tools {
		if tool.Own == name {
			return tool, nil
		}
		names = append(names, tool.Own)
	}
	hint := ""
	if nearest := registry.Nearest(name, names); nearest != "" {
		hint = fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	return nil, fmt.Errorf("server %q has no tool %q%s; `%s` lists them", o.server.Name, name, hint, term.Command("describe", o.server.Name))
}
