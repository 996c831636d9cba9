// Package clients tests export, sync and import through the real binary.
package clients

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/sdk"
	"github.com/clawmcp/clawmcp/test/harness"
)

type object = harness.Object

var (
	runtimes = []string{"claude", "codex", "gemini"}
	files    = map[string]string{"claude": ".claude.json", "codex": ".codex/config.toml", "gemini": ".gemini/settings.json"}
)

// The test binary doubles as a projection plugin, whose fault is the name of the server that it is given.
func TestMain(m *testing.M) {
	if os.Getenv("CLAWMCP_PLUGIN") != "" {
		sdk.Serve(sdk.Plugin{Projector: faulty{sdk.JSONFile{Section: "servers"}}})
		return
	}
	m.Run()
}

type faulty struct{ sdk.JSONFile }

func (f faulty) Describe(context.Context) (sdk.Client, error) {
	return sdk.Client{Title: "Faulty", Files: []string{"${HOME}/faulty.json"}, Section: f.Section}, nil
}

func (faulty) Project(_ context.Context, servers []sdk.Server) ([]sdk.Projection, error) {
	switch servers[0].Name {
	case "crash":
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	case "silence":
		return nil, nil
	}
	return sdk.ProjectEach(servers, func(s sdk.Server) (any, []string, error) { return object{"run": s.Command}, nil, nil })
}

// Edit forgets what the file held.
func (f faulty) Edit(ctx context.Context, _ []byte, changes []sdk.Entry) ([]byte, error) {
	return f.JSONFile.Edit(ctx, nil, changes)
}

// newHome has these servers, and no client on its PATH.
func newHome(t *testing.T, servers object) *harness.Home {
	home := harness.NewHome(t)
	home.Env = slices.DeleteFunc(home.Env, func(v string) bool { return strings.HasPrefix(v, "PATH=") })
	home.Servers(servers)
	return home
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

// entriesIn decodes a client's file, which has no JSON comments, with a parser other than the one that wrote it.
func entriesIn(t *testing.T, runtime, text string) map[string]object {
	t.Helper()
	if runtime != "codex" {
		return decode[struct{ MCPServers map[string]object }](t, text).MCPServers
	}
	var root object
	require.NoError(t, toml.Unmarshal([]byte(text), &root), text)
	return decode[map[string]object](t, harness.JSON(root["mcp_servers"]))
}

func synced(t *testing.T, home *harness.Home, runtime string) map[string]object {
	t.Helper()
	return entriesIn(t, runtime, home.Read(files[runtime]))
}

// saved returns the registry's entries.
func saved(t *testing.T, home *harness.Home) map[string]object {
	t.Helper()
	return decode[struct {
		MCP struct{ Servers map[string]object }
	}](t, home.Read(harness.ConfigFile)).MCP.Servers
}

type outcome struct {
	Name, Action, Detail, Proxy string
	Dropped, Notes              []string
}

// outcomes runs a command with --json, and returns its report on each entry.
func outcomes(t *testing.T, home *harness.Home, exit int, args ...string) map[string]outcome {
	t.Helper()
	result := home.Run(append(args, "--json")...)
	require.Equal(t, exit, result.Exit, result)
	report := decode[struct {
		OK      bool
		Clients []struct{ Servers []outcome }
	}](t, result.Stdout)
	require.Equal(t, exit == 0, report.OK)
	byName := map[string]outcome{}
	for _, client := range report.Clients {
		for _, o := range client.Servers {
			byName[o.Name] = o
		}
	}
	return byName
}

func replaceIn(t *testing.T, home *harness.Home, file, old, text string) {
	t.Helper()
	require.Contains(t, home.Read(file), old)
	home.Write(file, strings.Replace(home.Read(file), old, text, 1))
}
