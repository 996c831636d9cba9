package oauth

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/provider"
)

func TestNoSecretInAnyProcessArgumentOrEnvironment(t *testing.T) {
	home, p := setUp(t)
	provider.LogIn(t, home, "docs")
	cmd := home.Command("proxy")
	_, whoami := startProxy(t, cmd)
	require.Equal(t, provider.Greeting, whoami())

	var seen string
	for queue := []string{fmt.Sprint(cmd.Process.Pid)}; len(queue) > 0; queue = queue[1:] {
		for _, part := range []string{"cmdline", "environ"} {
			text, _ := os.ReadFile(filepath.Join("/proc", queue[0], part))
			seen += string(text)
		}
		lists, _ := filepath.Glob("/proc/" + queue[0] + "/task/*/children")
		for _, list := range lists {
			children, _ := os.ReadFile(list)
			queue = append(queue, strings.Fields(string(children))...)
		}
	}
	require.Contains(t, seen, "streamable-http", "the transport plugin is among them")
	for _, secret := range p.Secrets() {
		assert.NotContains(t, seen, secret)
	}
}
