// Command clawmcp manages, proxies and bridges MCP servers.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/clawmcp/clawmcp/host/cli"
)

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}
