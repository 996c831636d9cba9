//go:build interop

package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

const server = `{"command":"sh"}`

func eachRelease(t *testing.T, test func(t *testing.T, openclaw string)) {
	t.Run("2026.9.6", func(t *testing.T) { test(t, harness.Tool(t, "openclaw")) })
	t.Run("2026.7.1", func(t *testing.T) { test(t, harness.PreviousOpenClaw(t)) })
}

// mcp runs `openclaw mcp`, requires success and returns its stdout.
func mcp(t *testing.T, h *harness.Home, openclaw string, args ...string) string {
	t.Helper()
	result := h.Wait(h.Program(openclaw, append([]string{"mcp"}, args...)...))
	require.Zero(t, result.Exit, result.Stdout+result.Stderr)
	return result.Stdout
}

// everyWrite uses each writing command and each flag that stores something. Each leaves a trace that no later one removes.
var everyWrite = []string{
	`add local --no-probe --command sh --arg -c --arg it's --env A=b --cwd / --timeout 1.5 --connect-timeout 2 --parallel --approval prompt --include a,b --exclude c`,
	`add remote --no-probe --url https://a.test/mcp --transport streamable-http --header X-Team=a --ssl-verify false --client-cert c.pem --client-key k.pem --disabled`,
	`add login --no-probe --url https://a.test/sse --auth oauth --oauth-scope read --oauth-redirect-url http://127.0.0.1:9/cb --oauth-client-metadata-url https://a.test/c.json --oauth-client-id me`,
	`add ours --no-probe --command sh --pass-env PYTHONPATH --serial --protocol 2025-11-25`,
	`set aliases {"type":"http","url":"https://a.test/mcp","ssl_verify":true,"vendor":{"é":[1]}}`,
	`set folder {"command":"sh","workingDirectory":"/"}`,
	`configure theirs --timeout 5 --include x --approval auto --disable`,
	`set cleared {"url":"https://a.test/sse","auth":"oauth","oauth":{"scope":"a"},"toolFilter":{"include":["a"]},"sslVerify":false}`,
	`configure cleared --clear-auth --clear-tls --clear-timeouts --clear-tools --enable`,
	`tools folder --exclude b,a --include=`,
	`config set mcp.sessionIdleTtlMs 0`,
	`set gone ` + server,
	`unset gone`,
	`doctor folder --fix`,
}

func TestOpenClawReadsWhatWeWrite(t *testing.T) {
	eachRelease(t, func(t *testing.T, openclaw string) {
		h := harness.NewHome(t)
		mcp(t, h, openclaw, "set", "theirs", server) // a file with this release's own meta
		stamped := h.Read(harness.ConfigFile)
		require.Contains(t, stamped, "lastTouchedVersion")
		agree := func() {
			t.Helper()
			assert.JSONEq(t, h.OK("show", "--json", "--reveal"), mcp(t, h, openclaw, "list", "--json"))
		}
		writeAll := func() {
			t.Helper()
			for _, command := range everyWrite {
				h.OK(strings.Fields(command)...)
			}
			agree()
		}
		writeAll()

		for _, name := range harness.Keys(t, h.OK("list", "--json")) {
			h.OK("unset", name)
		}
		h.OK("config", "unset", "mcp.sessionIdleTtlMs")
		assert.NotContains(t, h.Read(harness.ConfigFile), "mcp")
		agree()

		h.Write(harness.ConfigFile, "\uFEFF// mine\r\n{ mcp: { $include: './mcp.json5' }, }\r\n")
		h.Write(".openclaw/mcp.json5", "{\r\n\tservers: {\r\n\t\ttheirs: { command: 'sh' }, // first\r\n\t},\r\n}")
		writeAll()
	})
}

// An OpenClaw command fails, and says so, if the file changes between its read and its lock. So our writers come in two
// ways: in a stream for as long as its first commands run, and all at once when a later one is seen to hold the lock.
func TestFortyWritersWithOpenClawAmongThem(t *testing.T) {
	eachRelease(t, func(t *testing.T, openclaw string) {
		h := harness.NewHome(t)
		mcp(t, h, openclaw, "set", "first", server)
		var mu sync.Mutex
		saved := []string{"first"}
		write := func(program, name string) (ok bool) {
			output, err := h.Program(program, "mcp", "set", name, server).CombinedOutput()
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				saved = append(saved, name)
			} else if program != openclaw {
				t.Errorf("%s: %s", err, output)
			}
			return err == nil
		}
		// beside runs OpenClaw's writers, and calls poll until they end.
		beside := func(names []string, poll func()) {
			var theirs sync.WaitGroup
			for _, name := range names {
				theirs.Go(func() { write(openclaw, name) })
			}
			done := make(chan struct{})
			go func() { theirs.Wait(); close(done) }()
			for {
				select {
				case <-done:
					return
				case <-time.After(time.Millisecond):
					poll()
				}
			}
		}
		clawmcp, n := harness.Binary(t), 0
		beside([]string{"theirs-a", "theirs-b"}, func() {
			n++
			write(clawmcp, fmt.Sprint("stream-", n))
			time.Sleep(50 * time.Millisecond)
		})

		var crowd sync.WaitGroup
		release := sync.OnceFunc(func() {
			for i := range 39 {
				crowd.Go(func() { write(clawmcp, fmt.Sprint("crowd-", i)) })
			}
		})
		beside([]string{"theirs-held"}, func() {
			if _, err := os.Stat(h.Path(harness.ConfigFile + ".lock")); err == nil {
				release()
			}
		})
		crowd.Wait()

		assert.Subset(t, saved, []string{"theirs-held", "crowd-38"})
		slices.Sort(saved)
		assert.Subset(t, harness.Keys(t, h.OK("list", "--json")), saved)
	})
}

func TestOpenClawTakesOverTheLockOfOurKilledWriter(t *testing.T) {
	eachRelease(t, func(t *testing.T, openclaw string) {
		h := harness.NewHome(t)
		lock := h.Write(harness.ConfigFile, "{}") + ".lock"
		// The writer takes the link's lock, then waits for the target's, which we hold.
		require.NoError(t, os.Rename(h.Path(harness.ConfigFile), h.Path("target")))
		require.NoError(t, os.Symlink(h.Path("target"), h.Path(harness.ConfigFile)))
		h.Write("target.lock", fmt.Sprintf(`{"pid":%d}`, os.Getpid()))
		writer := h.Command("set", "ours", server)
		require.NoError(t, writer.Start())
		harness.Eventually(t, "the lock", func() bool { _, err := os.Stat(lock); return err == nil })
		require.NoError(t, writer.Process.Kill())
		require.Error(t, writer.Wait())
		require.FileExists(t, lock)

		mcp(t, h, openclaw, "set", "theirs", server)
		assert.Equal(t, []string{"theirs"}, harness.Keys(t, h.OK("list", "--json")))
	})
}

func TestAGatewayAppliesOurWritesAndARestartKeepsThem(t *testing.T) {
	eachRelease(t, func(t *testing.T, openclaw string) {
		g := harness.StartGateway(t, "--openclaw", openclaw)
		require.Equal(t, filepath.Base(t.Name()), g.Version)
		h := harness.NewHome(t)
		h.Env = append(h.Env, "OPENCLAW_STATE_DIR="+g.StateDir)
		read := func(path string) string {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			return string(text)
		}
		applied := func(args ...string) {
			t.Helper()
			seen := len(read(g.LogFile))
			h.OK(args...)
			harness.Eventually(t, "the Gateway to apply "+args[0], func() bool {
				return strings.Contains(read(g.LogFile)[seen:], "config hot reload applied (mcp")
			})
		}

		applied("set", "large", harness.JSON(harness.Object{"command": "sh", "args": []string{strings.Repeat("x", 20_000)}}))
		harness.Eventually(t, "the Gateway to take the file as its last good one", func() bool {
			lastGood, _ := os.ReadFile(g.ConfigFile + ".last-good")
			return string(lastGood) == read(g.ConfigFile)
		})

		// Behind the Gateway's back the file falls far under half that size, and stays so when it grows again.
		g.Post(t, "/gateway/stop", nil, nil)
		h.OK("unset", "large")
		h.OK("set", "small", server)
		written := read(g.ConfigFile)
		g.Post(t, "/gateway/start", nil, nil)

		assert.Equal(t, written, read(g.ConfigFile))
		var live struct {
			Config struct {
				MCP struct{ Servers harness.Object }
			}
		}
		g.Call(t, "config.get", harness.Object{}, &live)
		assert.Equal(t, harness.Object{"small": harness.Object{"command": "sh"}}, live.Config.MCP.Servers)
		applied("unset", "small")
	})
}
