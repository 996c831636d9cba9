package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/clawmcp/clawmcp/host/registry"
	"github.com/clawmcp/clawmcp/host/term"
)

func (a *app) listCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:               "list",
		Short:             "List the saved servers",
		Example:           "  clawmcp list\n  clawmcp list --json | jq keys",
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			reg, err := a.registry()
			if err != nil {
				return err
			}
			defer a.warnOfInvalid(reg, reg.Servers)
			if a.json {
				return a.printJSON(entries(reg).Map(registry.Mask))
			}
			return a.list(reg)
		},
	})
}

func (a *app) list(reg *registry.Registry) error {
	if len(reg.Servers) == 0 {
		return a.printEmpty(reg)
	}
	if !a.out.Terminal {
		var text strings.Builder
		fmt.Fprintf(&text, "MCP servers (%s):\n", term.Line(reg.Config.Paths.File))
		for _, name := range registry.Sort(reg.Names()) {
			fmt.Fprintf(&text, "- %s\n", term.Line(name))
		}
		_, err := io.WriteString(a.out, text.String())
		return err
	}
	var rows [][]term.Cell
	for _, server := range reg.Sorted() {
		rows = append(rows, []term.Cell{{Text: server.Name, Style: term.Bold}, transportCell(server), {Text: a.launch(server)}})
	}
	return a.out.Table([]string{"NAME", "TRANSPORT", "LAUNCH"}, rows)
}

// transportCell names a server's transport, or says why it is not in use.
func transportCell(server *registry.Server) term.Cell {
	switch {
	case !server.Enabled:
		return term.Cell{Text: "disabled", Style: term.Dim}
	case server.Err != nil:
		return term.Cell{Text: "invalid", Style: term.Red}
	}
	return term.Cell{Text: server.Transport}
}

// launch says how a server is reached. The fields of an invalid one cannot be told from secrets.
func (a *app) launch(server *registry.Server) string {
	if server.Err != nil {
		return ""
	}
	return a.redactor.String(server.Launch())
}

func (a *app) printEmpty(reg *registry.Registry) error {
	_, err := fmt.Fprintf(a.out, "No MCP servers configured in %s.\n%s\n", term.Line(reg.Config.Paths.File), a.sentence(
		"Add one with `clawmcp add NAME --command PROGRAM` or `clawmcp add NAME --url URL`,\nor bring them from another client with `clawmcp import`."))
	return err
}

// warnOfInvalid tells of what OpenClaw would reject. The command itself goes on with the rest.
func (a *app) warnOfInvalid(reg *registry.Registry, servers []*registry.Server) {
	for _, issue := range reg.Issues {
		a.warnf("%s; see `clawmcp doctor`", issue)
	}
	for _, server := range servers {
		if len(server.Issues) > 0 {
			a.warnf("%v; see `%s`", server.Err, term.Command("doctor", server.Name))
		}
	}
}
