//go:build interop

package clientconformance

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/clawmcp/clawmcp/test/harness"
)

// refusals are the scenarios in which the client must give up. The suite accepts any failure there, so the reason is checked here.
var refusals = map[string]string{
	"auth/scope-retry-limit":        "the server wants more access than was granted (mcp:admin)",
	"auth/resource-mismatch":        "the server's metadata is for the resource",
	"auth/iss-supported-missing":    "the response lacks the issuer (iss)",
	"auth/iss-wrong-issuer":         "the response names the issuer (iss)",
	"auth/iss-unexpected":           "the response names the issuer (iss)",
	"auth/iss-normalized":           "the response names the issuer (iss)",
	"auth/metadata-issuer-mismatch": "names another issuer",
}

func run(t *testing.T, revision, command string) *harness.Conformance {
	return harness.NewHome(t).RunConformance("client", revision, "--timeout", "120000", "--command", command)
}

func TestClientConformance(t *testing.T) {
	driver := harness.Build(t, "test/interop/clientconformance/driver") + " " + harness.Binary(t)
	for revision, scenarios := range map[string]int{"2025-11-25": 18, "2026-07-28": 32} {
		t.Run(revision, func(t *testing.T) {
			control, ours := run(t, revision, harness.Tool(t, "everything-client")), run(t, revision, driver)
			ours.RequirePass(t, control, scenarios)
			for _, name := range ours.Scored {
				output := ours.Scenarios[name].Output
				if reason, refuses := refusals[name]; refuses {
					assert.Contains(t, output, reason, name)
				} else {
					assert.NotContains(t, output, "driver:", name)
				}
				assert.NotContains(t, output, "test-token-", "%s shows a token", name)
			}

			// The suite itself ticks some scenarios for a client that does nothing.
			idle := strings.Join(run(t, revision, "true").Shortfalls(control), "\n")
			for _, name := range ours.Scored {
				assert.Contains(t, idle, name+": ", "the gate passes a client that does nothing")
			}
		})
	}
}
