package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawmcp/clawmcp/host/catalog"
	"github.com/clawmcp/clawmcp/host/doctor"
	"github.com/clawmcp/clawmcp/host/registry"
	"github.com/clawmcp/clawmcp/host/upstream"
)

// trialTimeout is how long a trial waits for a server that has no connect timeout of its own.
const trialTimeout = 5 * time.Second

// tryFirst connects to a server as a change would leave it, and holds no lock meanwhile. If settings is
// given and names no transport, it is set to the one that works. otherwise tells how to skip the trial.
func (a *app) tryFirst(ctx context.Context, name string, change func(*registry.Draft) error, settings *registry.Settings, otherwise string) error {
	server, err := a.preview(name, change)
	if err != nil || server == nil || !server.Enabled || server.OAuth != nil {
		return err
	}
	reports, err := a.probe(ctx, []*registry.Server{forTrial(server)})
	if err != nil {
		return err
	}
	report := reports[0]
	if other := doctor.OtherTransport(report); other != nil && ctx.Err() == nil {
		if again, err := a.probe(ctx, []*registry.Server{other}); err == nil && again[0].Err == nil {
			if settings == nil || settings.Transport != "" {
				return fmt.Errorf("server %q speaks %s, not %s; nothing was saved, so run this again with --transport %[2]s",
					server.Name, other.Transport, server.Transport)
			}
			report, settings.Transport = again[0], other.Transport
		}
	}
	if report.Err != nil {
		return trialError(report, otherwise)
	}
	tools, _ := report.Count()
	a.printf("Connected over %s: %s.", report.Server.Transport, count(tools, "tool"))
	return nil
}

// preview returns a server as a change would leave it, or nil if it would be gone.
func (a *app) preview(name string, change func(*registry.Draft) error) (*registry.Server, error) {
	reg, err := a.registry()
	if err != nil {
		return nil, err
	}
	if err := reg.Config.Writable(); err != nil {
		return nil, err
	}
	draft, err := registry.Editor{Redactor: a.redactor}.Preview(reg, change)
	if err != nil {
		return nil, err
	}
	return draft.Server(name), nil
}

// forTrial shortens the default wait, as OpenClaw does, but not for a launcher that first downloads the server.
func forTrial(server *registry.Server) *registry.Server {
	launchers := []string{"npx", "npm", "pnpm", "pnpx", "yarn", "bunx", "deno", "uvx", "uv", "pipx", "go", "docker", "podman"}
	trial := *server
	if !server.HasConnectTimeout && !slices.Contains(launchers, strings.TrimSuffix(filepath.Base(server.Command), filepath.Ext(server.Command))) {
		trial.ConnectTimeout = trialTimeout
	}
	return &trial
}

// trialError words a failure for a server that is not saved, about which no other command can help yet.
func trialError(report catalog.Report, otherwise string) error {
	err, next := report.Err, "correct it"
	if failure, ok := errors.AsType[*upstream.Error](err); ok {
		bare := *failure
		bare.Fix, err = "", &bare
	}
	switch {
	case errors.Is(err, upstream.ErrLogin):
		next = "give it --auth oauth or a --header"
	case errors.Is(err, upstream.ErrTimeout):
		next = "give it longer with --connect-timeout SECONDS"
	case strings.Contains(report.Server.Command, " "):
		next = "give --command the program alone and each argument its own --arg"
	}
	return fmt.Errorf("%w\nNothing was saved: %s, or %s", err, next, otherwise)
}
