//go:build interop

// Package bridge runs `clawmcp serve` against real OpenClaw Gateways.
package bridge

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/clawmcp/clawmcp/test/harness"
)

// drive runs the rig's own checks, whose client is the official TypeScript SDK.
func drive(t *testing.T, openclaw, want string, flags ...string) {
	home := harness.NewHome(t)
	home.Env = append(home.Env, "OPENCLAW_BIN="+openclaw)
	result := home.Wait(home.Rig("drive.mjs", append(flags, harness.Binary(t), "serve")...))
	assert.Contains(t, result.Stdout, want, result.Stderr)
	assert.Zero(t, result.Exit)
}

func TestDriveExtended(t *testing.T) {
	t.Parallel()
	drive(t, harness.Tool(t, "openclaw"), "\n33 passed, 0 failed", "--extended")
}

func TestDrivePreviousRelease(t *testing.T) {
	t.Parallel()
	drive(t, harness.PreviousOpenClaw(t), "\n29 passed, 0 failed")
}
