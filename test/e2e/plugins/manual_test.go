//go:build linux

package plugins

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

func TestManualsTransportPassesTheKitAndWorks(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(harness.Root(), name))
		require.NoError(t, err)
		return string(text)
	}
	for _, file := range regexp.MustCompile("(?s)as `(main\\w*\\.go)`:\n\n```go\n(.*?)```").FindAllStringSubmatch(read("docs/plugins.md"), -1) {
		home.Write("tcp/"+file[1], file[2])
	}
	// The examples' module has what `go mod tidy` would fetch.
	home.Write("tcp/go.mod", strings.Replace(read("test/examples/go.mod"), "../..", `"`+harness.Root()+`"`, 1))
	home.Write("tcp/go.sum", read("test/examples/go.sum"))
	goRun := func(args ...string) string {
		cmd := exec.Command("go", args...)
		cmd.Dir = home.Path("tcp")
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	assert.Contains(t, goRun("test", "-v", "-ldflags=-s -w"), "--- PASS: TestContract")
	goRun("build", "-ldflags=-s -w", "-o", "clawmcp-transport-tcp")
	home.OK("plugins", "install", "tcp/clawmcp-transport-tcp")

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	fixture := harness.Fixture(t)
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			server := home.Program(fixture)
			server.Stdin, server.Stdout = socket, socket
			_ = server.Run()
			socket.Close()
		}
	}()
	home.OK("add", "notes", "--transport", "tcp", "--url", "tcp://"+listener.Addr().String())
	assert.Equal(t, "hi\n", home.OK("call", "notes.echo", "text=hi"))
}
