//go:build bench

package bench

import (
	"cmp"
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
	return median(times)
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }
