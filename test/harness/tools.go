package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// ToolsDir is where test/tools/install puts the real programs.
func ToolsDir() string {
	if dir := os.Getenv("CLAWMCP_TOOLS"); dir != "" {
		return dir
	}
	if cache := os.Getenv("XDG_CACHE_HOME"); cache != "" {
		return filepath.Join(cache, "clawmcp-tools")
	}
	return filepath.Join(os.Getenv("HOME"), ".cache", "clawmcp-tools")
}

func toolDirs() []string {
	return []string{filepath.Join(ToolsDir(), "bin"), filepath.Join(ToolsDir(), "node_modules", ".bin")}
}

// Path is a PATH on which the real programs, and the Node that they need, come first.
func Path() string {
	return strings.Join(append(toolDirs(), os.Getenv("PATH")), string(os.PathListSeparator))
}

// Tool is the path of a real program. A missing one fails the test.
func Tool(t testing.TB, name string) string {
	t.Helper()
	return installed(t, name, toolDirs()...)
}

// PreviousOpenClaw is the path of OpenClaw 2026.7.1; Tool gives 2026.9.6.
func PreviousOpenClaw(t testing.TB) string {
	t.Helper()
	return installed(t, "openclaw", filepath.Join(ToolsDir(), "previous", "node_modules", ".bin"))
}

func installed(t testing.TB, name string, dirs ...string) string {
	t.Helper()
	for _, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	require.FailNow(t, name+" is not installed; run test/tools/install")
	return ""
}
