// Package pace suits the Go runtime to a process that passes messages on.
package pace

import (
	"os"
	"runtime"
)

// OneThread is for a process with one peer on each side. Waking a second
// thread for each message costs more than the message does. GOMAXPROCS overrides it.
func OneThread() {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(1)
	}
}

var ballast []byte

// FewCollections makes a small heap be collected a third as often, for at most 8 MiB more memory.
// A higher GOGC would multiply a large heap too. The ballast itself is never touched, so it takes no memory.
func FewCollections() {
	ballast = make([]byte, 8<<20)
	runtime.KeepAlive(ballast)
}
