package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/clawmcp/clawmcp/host/plugins"
	"github.com/clawmcp/clawmcp/host/term"
)

func (a *app) openPlugins() (*plugins.Host, error) {
	paths, err := a.paths()
	if err != nil {
		return nil, err
	}
	host := plugins.New(paths.Own(), a.log)
	a.atExit(host.Close)
	return host, nil
}

func (a *app) pluginsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plugins",
		Short: "Install, list and remove transport and projection plugins",
		Example: `  clawmcp plugins install ./clawmcp-transport-websocket
  clawmcp add chat --transport websocket --url wss://example.com/mcp
  clawmcp plugins remove websocket`,
	}
	return parent(cmd, a.pluginsInstallCommand(), a.pluginsListCommand(), a.pluginsRemoveCommand())
}

func (a *app) pluginsInstallCommand() *cobra.Command {
	var sum string
	cmd := &cobra.Command{
		Use:   "install FILE",
		Short: "Copy a plugin in, check that it runs, and record its checksum",
		Long: `Copies an executable named clawmcp-transport-NAME or clawmcp-projection-NAME into the
state folder, runs it once, and records its checksum. Installing it again upgrades it.
A plugin runs with all of your rights, so install only what you trust.`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			host, err := a.plugins()
			if err != nil {
				return err
			}
			info, err := host.Install(cmd.Context(), args[0], sum)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(info)
			}
			next := fmt.Sprintf("clawmcp add NAME --transport %s --url URL", info.Name)
			if info.Kind == plugins.Projection {
				next = "clawmcp sync " + info.Name
			}
			a.printf("Installed %s (SHA-256 %s).\nUse it with: %s", info.ID, info.SHA256, next)
			return nil
		},
	}
	cmd.Flags().StringVar(&sum, "sha256", "", "refuse the file, without running it, unless its checksum is `HEX`")
	return a.jsonFlag(cmd)
}

func (a *app) pluginsListCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:   "list",
		Short: "List the plugins, and check the installed ones' checksums",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			host, err := a.plugins()
			if err != nil {
				return err
			}
			list := host.List()
			if a.json {
				return a.printJSON(map[string]any{"plugins": list})
			}
			return a.printPlugins(list)
		},
	})
}

func (a *app) printPlugins(list []plugins.Info) error {
	var rows [][]term.Cell
	for _, info := range list {
		state := term.Cell{Text: "installed", Style: term.Green}
		if info.BuiltIn {
			state, info.Version = term.Cell{Text: "built in"}, Version()
		} else if info.Problem != "" {
			state = term.Cell{Text: "unusable", Style: term.Red}
			defer a.warnf("%s", info.Problem) // below the table
		}
		rows = append(rows, []term.Cell{{Text: string(info.Kind)}, {Text: info.Name}, {Text: cmp.Or(info.Version, "-")}, state})
	}
	return a.out.Table([]string{"KIND", "NAME", "VERSION", "STATE"}, rows)
}

func (a *app) pluginsRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove an installed plugin; servers that use it stay saved",
		Args:  takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			host, err := a.plugins()
			if err != nil {
				return err
			}
			id, err := host.Remove(args[0])
			if err != nil {
				return err
			}
			a.printf("Removed %s.", id)
			a.warnOfUsers(id)
			return nil
		},
	}
}

// warnOfUsers names the servers that a removed plugin has left without a transport.
func (a *app) warnOfUsers(id plugins.ID) {
	reg, err := a.registry()
	if err != nil || id.Kind != plugins.Transport {
		return
	}
	for _, server := range reg.Sorted() {
		if server.Transport == id.Name {
			a.warnf("server %q still needs it; install it again, or run `%s`", server.Name, term.Command("unset", server.Name))
		}
	}
}
