//go:build unix

package frame

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestUnblockLeavesASharedPipeAsItWas(t *testing.T) {
	fds := make([]int, 2)
	require.NoError(t, unix.Pipe(fds))
	defer unix.Close(fds[0])
	out := os.NewFile(uintptr(fds[1]), "stdout")
	defer out.Close()
	blocks := func() bool {
		flags, err := unix.FcntlInt(uintptr(fds[1]), unix.F_GETFL, 0)
		require.NoError(t, err)
		return flags&unix.O_NONBLOCK == 0
	}

	Unblock(out, os.Stdin, out)
	assert.True(t, blocks())

	unblocked, restore := Unblock(out, os.Stdin)
	w := NewWriter(unblocked, 1<<10)
	w.queue = []byte("{}")
	assert.True(t, w.try(), "it is written with no goroutine between")
	assert.False(t, blocks())
	restore()
	assert.True(t, blocks())
}
