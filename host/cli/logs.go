package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/clawmcp/clawmcp/host/journal"
	"github.com/clawmcp/clawmcp/host/term"
)

func (a *app) logsCommand() *cobra.Command {
	var follow bool
	var lines int
	cmd := &cobra.Command{
		Use:   "logs [NAME]",
		Short: "Show what servers wrote to stderr, and how each call went",
		Long:  "Shows each server's stderr, and each call's tool, outcome and duration. Arguments are never recorded.",
		Example: `  clawmcp logs
  clawmcp logs docs -f`,
		Args:              takes(0, 1),
		ValidArgsFunction: a.completeServer,
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, err := a.paths()
			if err != nil {
				return err
			}
			name := cmp.Or(args...)
			reader := journal.NewReader(paths.Own("logs"), name)
			entries, err := reader.Next(lines)
			if err != nil {
				return err
			}
			// A server that was removed, or a broken config, still has its logs.
			if _, err := a.server(name); err != nil && name != "" && len(entries) == 0 {
				return err
			}
			if a.printEntries(entries); follow {
				return reader.Follow(cmd.Context(), a.printEntries)
			}
			if len(entries) == 0 && !a.json {
				fmt.Fprintln(a.errOut, "Nothing has been logged yet.")
			}
			return nil
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new entries")
	cmd.Flags().IntVarP(&lines, "lines", "n", 200, "show the last `N` entries; 0 for all")
	return a.jsonFlag(cmd)
}

func (a *app) printEntries(entries []journal.Entry) {
	for _, e := range entries {
		e.Text, e.Tool = a.safe(e.Text), a.safe(e.Tool)
		if a.json {
			line, _ := json.Marshal(e) // it was just read from JSON
			fmt.Fprintln(a.out, escapeControls(string(line)))
			continue
		}
		text, style := e.Text, term.Plain
		if e.Kind == "call" {
			text = fmt.Sprintf("%s %s %.1fms", e.Tool, e.Text, float64(e.Micros)/1000)
		}
		if e.Kind == "event" || e.Kind == "call" && e.Text != "ok" {
			style = term.Red
		}
		fmt.Fprintln(a.out, a.out.Paint(term.Dim, time.UnixMilli(e.UnixMilli).Format("2006-01-02 15:04:05.000")),
			a.out.Paint(term.Bold, term.Line(e.Server)), a.out.Paint(term.Dim, e.Kind), a.out.Paint(style, term.Line(text)))
	}
}
