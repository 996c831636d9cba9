//go:build linux

// Package plugins tests what users see of the plugin layer: processes that end, and plugins of other people's.
package plugins

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/sdk"
	"github.com/clawmcp/clawmcp/test/harness"
)

// TestMain lets the test binary be a third party's transport, which runs the target's URL as a shell command.
func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != "plugin" {
		os.Exit(m.Run())
	}
	signal.Ignore(syscall.SIGTERM)
	sdk.Serve(sdk.Plugin{Version: "0.1", Transport: thirdParty{}})
}

type thirdParty struct{}

func (thirdParty) Connect(_ context.Context, target sdk.Target, stderr io.Writer) (sdk.Conn, error) {
	switch target.Name {
	case "panics":
		panic("a bug in the plugin")
	case "blocks":
		select {}
	}
	conn, err := sdk.Spawn(sdk.Target{Name: target.Name, Command: strings.TrimPrefix(target.URL, "file://"), Env: os.Environ()}, stderr)
	return struct{ sdk.Conn }{conn}, err // wrapped, so that frames pass through this process
}

// onBothPaths runs a test with frames on descriptors, and again on the gRPC stream.
func onBothPaths(t *testing.T, test func(*testing.T, *harness.Home)) {
	t.Parallel()
	for path, stream := range map[string]string{"descriptors": "", "stream": "1"} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			home := harness.NewHome(t)
			home.Env = append(home.Env, "CLAWMCP_PLUGIN_STREAM="+stream)
			test(t, home)
		})
	}
}

// script writes an executable file.
func script(t *testing.T, home *harness.Home, name, body string) string {
	path := home.Write(name, "#!/bin/sh\n"+body+"\n")
	require.NoError(t, os.Chmod(path, 0o700))
	return path
}

// thirdPartyScript writes the plugin of TestMain, with commands to run first.
func thirdPartyScript(t *testing.T, home *harness.Home, first string) string {
	self, err := os.Executable()
	require.NoError(t, err)
	return script(t, home, "clawmcp-transport-other", fmt.Sprintf("%s\nexec '%s' plugin", first, self))
}

// throughThirdParty is a config entry for the fixture behind that plugin.
func throughThirdParty(t *testing.T) harness.Object {
	return harness.Object{"clawmcp": harness.Object{"transport": "other", "url": "file://" + harness.Fixture(t)}}
}

// find returns the one process below the host whose command line ends as given.
func find(t *testing.T, host *harness.Process, ending string) int {
	t.Helper()
	var found []int
	below := harness.Below(host.Process.Pid)
	for _, p := range below {
		if strings.HasSuffix(p.Command, ending) {
			found = append(found, p.PID)
		}
	}
	require.Len(t, found, 1, "%q among %v", ending, below)
	return found[0]
}
