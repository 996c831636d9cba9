// Package cli holds the commands. Each parses, calls the host and prints.
package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

// An app is what every command shares.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

// Run carries out one command line and returns its exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := &cobra.Command{Use: "clawmcp", SilenceErrors: true, SilenceUsage: true}
	root.SetArgs(args)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(a.stderr, "clawmcp:", err)
		return 1
	}
	return 0
}
