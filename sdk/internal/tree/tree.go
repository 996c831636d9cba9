// Package tree runs a program so that it and all of its descendants end together,
// and no later than the process that started them.
package tree

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// A Command is the program at the top of a tree, its leader.
type Command struct {
	Label     string // names the tree in process listings
	Path, Dir string
	Args, Env []string // Args starts with the program's name
	// Stdio is the leader's stdin, stdout and stderr. Start closes them.
	Stdio [3]*os.File
	// Grace is how long the leader has to exit by itself after Stop.
	Grace time.Duration
	// Scratch is a folder to remove with the tree, if any.
	Scratch string
}

// ErrStopped is the end of a leader that was still running when its grace ran out.
var ErrStopped = errors.New("was stopped")

// A Tree is a running leader and all that it starts.
type Tree struct {
	PID int
	// Exited is closed when the leader has ended, and Gone when everything has.
	Exited, Gone chan struct{}

	end  error // set before Exited is closed
	stop func()
}

// Start runs a command. When the leader exits, the rest of its tree is ended.
func Start(cmd Command) (*Tree, error) {
	for _, file := range cmd.Stdio {
		defer file.Close()
	}
	t := &Tree{Exited: make(chan struct{}), Gone: make(chan struct{})}
	if err := t.start(cmd); err != nil {
		return nil, err
	}
	return t, nil
}

// Stop begins to end the tree. Close the leader's stdin first: that is how it is asked.
func (t *Tree) Stop() { t.stop() }

// End waits for the leader and says how it ended, as in "exited with status 3".
func (t *Tree) End() error {
	<-t.Exited
	return t.end
}

func exitStatus(code int) error { return fmt.Errorf("exited with status %d", code) }
