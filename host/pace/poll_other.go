//go:build !linux

package pace

func newPoll() func(while func() bool) { return nil }
