// Package pace suits the Go runtime to a process that passes messages on.
package pace

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

// OneThread is for a process with one peer on each side. Waking a second
// thread for each message costs more than the message does. GOMAXPROCS overrides it.
func OneThread() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}

// OneThreadSoon is [OneThread] for a process whose start has work for more.
func OneThreadSoon() { time.AfterFunc(200*time.Millisecond, OneThread) }

var ballast []byte

// FewCollections makes a small heap be collected a third as often, for at most 8 MiB more memory. GOGC overrides it.
// A higher GOGC would multiply a large heap too. The ballast itself is never touched, so it takes no memory.
func FewCollections() {
	if os.Getenv("GOGC") != "" {
		return
	}
	// Until the first collection the ballast would count as garbage, and bring that on at once.
	usual := debug.SetGCPercent(500)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	ballast = make([]byte, 8<<20)
	runtime.KeepAlive(ballast)
}
