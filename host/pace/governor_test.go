package pace

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestThreadsFollowTheLoad(t *testing.T) {
	t.Setenv("GOMAXPROCS", "")
	runtime.SetDefaultGOMAXPROCS()
	all := runtime.GOMAXPROCS(0)
	defer runtime.SetDefaultGOMAXPROCS()
	synctest.Test(t, func(t *testing.T) {
		g := NewGovernor()
		for range 2 {
			for range crowd {
				assert.Equal(t, 1, runtime.GOMAXPROCS(0))
				g.Begin()
			}
			assert.Equal(t, all, runtime.GOMAXPROCS(0))
			for range crowd {
				g.End()
			}
			time.Sleep(3 * calm)
		}
	})
}
