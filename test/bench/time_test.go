//go:build bench

package bench

import (
	"slices"
	"time"
)

// middleTime is the median duration of a step.
func middleTime(runs int, step func()) time.Duration {
	times := make([]time.Duration, runs)
	for i := range times {
		began := time.Now()
		step()
		times[i] = time.Since(began)
	}
	slices.Sort(times)
	return times[runs/2]
}
