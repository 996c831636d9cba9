package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Memory is the resident size of a process and its descendants, in bytes. It needs Linux.
func Memory(t testing.TB, pid int) int { return treeStatus(t, strconv.Itoa(pid), "VmRSS:") }

// PeakMemory is [Memory] with the most that each process has held.
func PeakMemory(t testing.TB, pid int) int { return treeStatus(t, strconv.Itoa(pid), "VmHWM:") }

func treeStatus(t testing.TB, pid, field string) (total int) {
	t.Helper()
	status, err := os.ReadFile("/proc/" + pid + "/status")
	require.NoError(t, err)
	_, value, _ := strings.Cut(string(status), field)
	_, err = fmt.Sscan(value, &total)
	require.NoError(t, err)
	total <<= 10
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread may have ended
		for child := range strings.FieldsSeq(string(children)) {
			total += treeStatus(t, child, field)
		}
	}
	return total
}
