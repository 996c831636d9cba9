package pace

import (
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPollingStarvesNoReader(t *testing.T) {
	runtime.GOMAXPROCS(1)
	defer runtime.SetDefaultGOMAXPROCS()
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer r.Close()
	var read atomic.Bool
	go func() {
		_, _ = r.Read(make([]byte, 1))
		read.Store(true)
	}()

	const ends = 100
	turns := 0
	newPoll()(func(time.Duration) bool {
		if turns++; turns == ends {
			w.Close()
		}
		return !read.Load()
	})
	assert.InDelta(t, ends, turns, 5, "the reader hears of its pipe's end at once")
}
