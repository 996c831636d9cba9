//go:build stress && linux

package stress

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

// resources are what a proxy holds at rest. Descriptors include those of its plugins.
type resources struct {
	processes, descriptors, heapMB int
	goroutines                     []string // where each was started
}

func (r resources) String() string {
	return fmt.Sprintf("%d processes, %d descriptors, %d goroutines, %d MB of live heap", r.processes, r.descriptors, len(r.goroutines), r.heapMB)
}

func (r resources) assertLike(t *testing.T, before resources) {
	assert.Equal(t, before.processes, r.processes, "processes")
	assert.LessOrEqual(t, r.descriptors, before.descriptors, "descriptors")
	assert.LessOrEqual(t, len(r.goroutines), len(before.goroutines), "goroutines:\n%s", strings.Join(r.goroutines, "\n"))
	// The figure is in whole megabytes, and the lists of resting servers stay in memory.
	assert.LessOrEqual(t, r.heapMB, before.heapMB+2, "live heap")
}

// finish waits until idle servers have stopped, takes stock, and ends the proxy.
func (r *run) finish(t *testing.T) (held resources) {
	r.config.idleMs = 100
	r.config.save(t)
	pid := r.proxy.Process.Pid
	harness.Eventually(t, "idle servers to stop", func() bool {
		return !slices.ContainsFunc(harness.Below(pid), func(d harness.Descendant) bool {
			return kindOf(d) == "server" || strings.Contains(d.Command, "fixture")
		})
	})
	held.heapMB = r.liveHeap()
	for still := 0; still < 10; still++ { // connections take a moment to close
		time.Sleep(100 * time.Millisecond)
		below := harness.Below(pid)
		count := descriptors(pid)
		for _, d := range below {
			count += descriptors(d.PID)
		}
		if count != held.descriptors || len(below) != held.processes {
			held.processes, held.descriptors, still = len(below), count, 0
		}
	}
	require.NoError(t, r.proxy.Process.Signal(syscall.SIGQUIT))
	r.proxy.Exit()
	held.goroutines = slices.DeleteFunc(creator.FindAllString(r.proxy.Log(), -1), func(line string) bool {
		return strings.HasPrefix(line, "created by runtime.") || strings.HasPrefix(line, "created by unique.")
	})
	require.NotEmpty(t, held.goroutines)
	slices.Sort(held.goroutines)
	return held
}

func descriptors(pid int) int {
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid)) // it may just have ended
	return len(open)
}

var (
	creator    = regexp.MustCompile(`(?m)^created by \S+`)
	collection = regexp.MustCompile(`\d+->\d+->(\d+) MB`)
)

// liveHeap makes garbage until the collector, which GODEBUG has made talkative, has run often enough to empty the pools too.
func (r *run) liveHeap() int {
	const runs = 5
	c, padding := r.proxy.Connect(&harness.Client{Version: harness.Modern}), `{"padding":"`+strings.Repeat("x", 100_000)+`"}`
	defer c.Transport.(*http.Transport).CloseIdleConnections()
	start := len(r.proxy.Log())
	var seen [][]string
	for len(seen) < runs {
		c.Request("ping", padding)
		seen = collection.FindAllStringSubmatch(r.proxy.Log()[start:], -1)
	}
	var sizes []int
	for _, match := range seen {
		size, _ := strconv.Atoi(match[1])
		sizes = append(sizes, size)
	}
	return slices.Min(sizes)
}
