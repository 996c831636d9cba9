package config

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

func TestFortyWritersLoseNothing(t *testing.T) {
	h := harness.NewHome(t)
	h.Write(harness.ConfigFile, personal)
	h.Write(harness.ConfigFile+".lock", `{"createdAt":"2020-01-01T00:00:00.000Z"}`) // all race to take it over
	want := []string{"docs"}
	var writers []*exec.Cmd
	for i := range 40 {
		want = append(want, fmt.Sprintf("s%02d", i))
		writers = append(writers, h.Command("set", want[i+1], server))
		writers[i].Stderr = new(strings.Builder)
		require.NoError(t, writers[i].Start())
	}
	for _, writer := range writers {
		assert.NoError(t, writer.Wait(), writer.Stderr)
	}
	assert.Equal(t, want, harness.Keys(t, h.OK("list", "--json")))
}

func TestAKilledWriterLeavesAWholeFileAndNoObstacle(t *testing.T) {
	h := harness.NewHome(t)
	// A long comment draws each write out, so that kills land all through it.
	before := personal + "// " + strings.Repeat("x", 1<<20)
	path := h.Write(harness.ConfigFile, before)
	lock := path + ".lock"
	started := time.Now()
	h.OK("set", "a", server)
	after, span := h.Read(harness.ConfigFile), time.Since(started)

	random := rand.New(rand.NewPCG(1, 0))
	for hits, tries := 0, 0; hits < 25; tries++ {
		require.Less(t, tries, 1000, "only %d kills found the writer at work", hits)
		h.Write(harness.ConfigFile, before)
		writer := h.Command("set", "a", server)
		require.NoError(t, writer.Start())
		took := time.Duration(random.Int64N(int64(span)))
		time.Sleep(took)
		require.NoError(t, writer.Process.Kill())
		if writer.Wait() == nil {
			span = took + 1 // it had finished: aim earlier
		}

		text := h.Read(harness.ConfigFile)
		require.True(t, text == before || text == after, "the config is neither the old one nor the new one")
		if body, err := os.ReadFile(lock); err == nil {
			hits++
			// OpenClaw reclaims only a lock that names a dead process.
			require.Contains(t, string(body), fmt.Sprintf(`"pid":%d,`, writer.Process.Pid))
			h.OK("set", "b", server)
			require.NoFileExists(t, lock)
		} else if text == before {
			span += span / 20 // it had not begun: aim later
		}
	}
	h.OK("set", "c", server)
	names, err := filepath.Glob(h.Path(".openclaw/*"))
	require.NoError(t, err)
	for _, name := range names {
		assert.Regexp(t, `^openclaw\.json(\.bak(\.\d)?)?$`, filepath.Base(name))
	}
}
