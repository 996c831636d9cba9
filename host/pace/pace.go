// Package pace suits the Go runtime to a process that passes messages on.
package pace

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

// start is how long a process may take to give its first answers.
const start = 200 * time.Millisecond

// OneThread is for a process with one peer on each side. Waking a second
// thread for each message costs more than the message does. GOMAXPROCS overrides it.
func OneThread() {
	if !userSetThreads() {
		runtime.GOMAXPROCS(1)
	}
}

func userSetThreads() bool { return os.Getenv("GOMAXPROCS") != "" }

// OneThreadSoon is [OneThread] for a process whose start has work for more.
func OneThreadSoon() { time.AfterFunc(start, OneThread) }

var ballast []byte

// FewCollections makes a small heap be collected a third as often, for at most 8 MiB more memory once it has started.
// GOGC overrides it. A higher GOGC would multiply a large heap too. The ballast itself is never touched, so it takes no memory.
func FewCollections() {
	if os.Getenv("GOGC") != "" {
		return
	}
	// The ballast would bring on the first collection at once, in the way of the first answers.
	usual := debug.SetGCPercent(500)
	time.AfterFunc(start, func() { debug.SetGCPercent(usual) })
	ballast = make([]byte, 8<<20)
	runtime.KeepAlive(ballast)
}
