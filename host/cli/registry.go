package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clawmcp/clawmcp/host/config"
	"github.com/clawmcp/clawmcp/host/registry"
	"github.com/clawmcp/clawmcp/host/term"
)

// paths says where the config and the state are.
func (a *app) paths() (config.Paths, error) { return config.Locate(a.profile) }

// registry reads the servers afresh, and teaches the redactor their secrets.
func (a *app) registry() (*registry.Registry, error) {
	paths, err := a.paths()
	if err != nil {
		return nil, err
	}
	reg, err := registry.Load(paths)
	if err != nil {
		return nil, err
	}
	a.redactor.Add(reg.Secrets()...)
	return reg, nil
}

// server reads the registry and returns one server.
func (a *app) server(name string) (*registry.Server, error) {
	reg, err := a.registry()
	if err != nil {
		return nil, err
	}
	return reg.Find(name)
}

// chosen returns the server that an optional NAME argument names, or else all of them, sorted.
func chosen(reg *registry.Registry, args []string) ([]*registry.Server, error) {
	if len(args) == 0 || args[0] == "" {
		return reg.Sorted(), nil
	}
	server, err := reg.Find(args[0])
	return []*registry.Server{server}, err
}

// completeServer is the ValidArgsFunction of a command whose first argument is a server's name.
func (a *app) completeServer(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeServerFlag(cmd, args, typed)
}

// completeServerFlag completes a flag whose value is a server's name.
func (a *app) completeServerFlag(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	// Completion parses the flags but runs no hooks.
	if err := a.applyGlobalFlags(); err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	reg, err := a.registry()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	unfit := func(name string) bool { return !strings.HasPrefix(name, typed) || term.Line(name) != name }
	return slices.DeleteFunc(reg.Names(), unfit), cobra.ShellCompDirectiveNoFileComp
}
