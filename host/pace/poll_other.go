//go:build !linux

package pace

func newPoll() poll { return nil }
