//go:build linux

package plugins

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

func TestWebSocketExample(t *testing.T) {
	onBothPaths(t, func(t *testing.T, home *harness.Home) {
		url := home.WebSocket("Bearer secret", harness.Fixture(t))
		add := []string{"add", "ws", "--transport", "websocket", "--url", url}
		assert.Contains(t, home.Fail(add...), "plugins install")
		home.OK("plugins", "install", harness.Build(t, "test/examples/clawmcp-transport-websocket"))
		assert.Contains(t, home.Fail(add...), "HTTP 401")
		home.OK(append(add, "--header", "Authorization=Bearer secret")...)
		assert.Equal(t, "hi\n", home.OK("call", "ws.echo", "text=hi"))
	})
}

func TestExamplesImportOnlyTheSDK(t *testing.T) {
	t.Parallel()
	list := exec.Command("go", "list", "-deps", "./...")
	list.Dir = filepath.Join(harness.Root(), "test", "examples")
	packages, err := list.Output()
	require.NoError(t, err)
	ours := strings.Count(string(packages), "github.com/clawmcp/clawmcp/")
	assert.Positive(t, ours)
	assert.Equal(t, ours, strings.Count(string(packages), "github.com/clawmcp/clawmcp/sdk"))
}
