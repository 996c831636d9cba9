package cli

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/clawmcp/clawmcp/host/catalog"
	"github.com/clawmcp/clawmcp/host/schema"
	"github.com/clawmcp/clawmcp/host/term"
	"github.com/clawmcp/clawmcp/host/upstream"
	"github.com/clawmcp/clawmcp/sdk/frame"
)

func (a *app) describeCommand() *cobra.Command {
	return a.jsonFlag(&cobra.Command{
		Use:   "describe SERVER[.TOOL]",
		Short: "Show a server's tools, their parameters and how to call them",
		Example: `  clawmcp describe files
  clawmcp describe files.read_text_file --json`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeServer,
		RunE: func(cmd *cobra.Command, args []string) error {
			o, name, err := a.open(cmd.Context(), args[0], upstream.Options{})
			if err != nil {
				return err
			}
			if name != "" {
				tool, err := o.tool(name)
				if err != nil {
					return err
				}
				o.tools = []*catalog.Tool{tool}
			}
			if a.json {
				return a.printDefinitions(o)
			}
			if len(o.tools) == 0 {
				a.printf("Server %q offers no tools.", o.server.Name)
			}
			for i, tool := range o.tools {
				if i > 0 {
					fmt.Fprintln(a.out)
				}
				a.printTool(tool)
			}
			return nil
		},
	})
}

// printDefinitions prints the server's own definitions, so not the utility tools, unless one was asked for.
func (a *app) printDefinitions(o *opened) error {
	var tools []jsontext.Value
	for _, tool := range o.tools {
		if !tool.IsUtility() || len(o.tools) == 1 {
			tools = append(tools, frame.MapStrings(tool.Definition.With("name", frame.Quote(tool.Own)).Raw(), a.redactor.String))
		}
	}
	return a.printJSON(map[string]any{"server": o.server.Name, "tools": tools})
}

func (a *app) printTool(tool *catalog.Tool) {
	selector := tool.Server.Name + "." + tool.Own
	fmt.Fprintln(a.out, a.out.Paint(term.Bold, term.Line(a.safe(selector))))
	for line := range strings.Lines(strings.TrimSpace(tool.Definition.String("description"))) {
		a.printf("  %s", strings.TrimRight(line, "\r\n"))
	}
	var example []string
	for _, p := range schema.Parameters(tool.Definition.Object("inputSchema")) {
		facts := p.Type()
		if p.Required {
			facts, example = facts+", required", append(example, term.Quote(p.Name+"="+p.Example()))
		} else if p.Default != nil {
			facts += ", default " + string(p.Default)
		}
		line := func(text string) string { return term.Line(a.safe(text)) }
		fmt.Fprintln(a.out, strings.TrimRight(fmt.Sprintf("    %s %s  %s",
			a.out.Paint(term.Cyan, line(p.Name)), a.out.Paint(term.Dim, line("("+facts+")")), line(p.Description)), " "))
	}
	fmt.Fprintln(a.out, " ", a.out.Paint(term.Green, a.safe(term.Command("call", selector, example...))))
}
