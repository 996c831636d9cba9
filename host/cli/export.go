package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/clawmcp/clawmcp/host/clients"
	"github.com/clawmcp/clawmcp/host/term"
)

func (a *app) exportCommand() *cobra.Command {
	var options clients.Options
	cmd := &cobra.Command{
		Use:   "export RUNTIME",
		Short: "Print the servers as a config for claude, gemini, codex or a plugin's client",
		Long: `Prints the enabled servers in a client's own format. A server that the client cannot
express is written as an entry that starts clawmcp's proxy, and stderr says why.
The output holds any literal secret that the registry does.`,
		Example: `  clawmcp export claude > mcp.json && claude --strict-mcp-config --mcp-config=mcp.json
  clawmcp export codex --agent ops
  clawmcp export codex --json    # the config of an app-server thread`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeRuntime,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.export(cmd.Context(), args[0], options) },
	}
	projectionFlags(cmd, &options)
	return a.jsonFlag(cmd)
}

func (a *app) export(ctx context.Context, runtime string, options clients.Options) error {
	if _, err := a.runtimes(runtime); err != nil {
		return err
	}
	reg, err := a.registry()
	if err != nil {
		return err
	}
	export, err := clients.Projectors(a.projector).Export(ctx, reg, runtime, options)
	if err != nil {
		return err
	}
	for _, outcome := range export.Report.Outcomes {
		a.explainExport(outcome)
	}
	if a.json {
		err = a.printJSON(export.JSON)
	} else {
		_, err = io.WriteString(a.out, escapeControls(string(export.Text)))
	}
	if err == nil && !export.Report.OK() {
		return errReported
	}
	return err
}

// explainExport says on stderr how a server's entry departs from its definition.
func (a *app) explainExport(o clients.Outcome) {
	label, summary := a.errOut.Paint(term.Dim, "note:"), o.Summary()
	if o.Bad() {
		label = a.errOut.Paint(term.Red, "clawmcp:")
	}
	if o.Action != clients.Added {
		summary = "left out: " + summary
	}
	for _, remark := range append([]string{summary}, o.Remarks()...) {
		if remark != "" {
			fmt.Fprintln(a.errOut, label, term.Line(a.safe(o.Name+": "+remark)))
		}
	}
}
