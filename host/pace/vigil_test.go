package pace

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAVigilIsKeptOnlyForABriskSideOfOneCaller(t *testing.T) {
	const quick, slow, calls = brisk / 4, 100 * brisk, 10
	for name, c := range map[string]struct {
		callers, threads int
		server, client   time.Duration
		yielded          time.Duration
		awake            time.Duration // for each call, once the sides are known
	}{
		"a script and a quick server": {1, 1, quick, quick, 0, 2 * quick},
		"a model and a quick server":  {1, 1, quick, slow, 0, quick},
		"a script and a slow server":  {1, 1, slow, quick, 0, quick},
		"a model and a slow server":   {1, 1, slow, slow, 0, 0},
		"a crowd":                     {3, 1, quick, quick, 0, 0},
		"several threads":             {1, 2, quick, quick, 0, 0},
		"a busy machine":              {1, 1, quick, quick, 2 * timeSlice, 0},
	} {
		t.Run(name, func(t *testing.T) {
			runtime.GOMAXPROCS(c.threads)
			defer runtime.SetDefaultGOMAXPROCS()
			synctest.Test(t, func(t *testing.T) {
				const step = time.Microsecond
				steps := make(chan struct{}, 1<<16)
				v := &Vigil{poll: func(while func(time.Duration) bool) {
					for time.Sleep(step / 2); while(c.yielded); time.Sleep(step) { // between the instants of the calls
						steps <- struct{}{}
					}
				}}
				awakeIn := func(calls int) time.Duration {
					before := len(steps)
					for range calls {
						for range c.callers {
							v.Await(Server)
						}
						time.Sleep(c.server)
						for range c.callers {
							v.Await(Client)
						}
						time.Sleep(c.client)
					}
					return time.Duration(len(steps)-before) * step
				}
				awakeIn(2)
				assert.Equal(t, calls*c.awake, awakeIn(calls))

				before := len(steps)
				time.Sleep(time.Hour)
				assert.LessOrEqual(t, time.Duration(len(steps)-before)*step, brisk, "it ends with the calls")
			})
		})
	}
}
