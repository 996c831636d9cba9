//go:build interop

package proxy

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

// The Go SDK's own fixture is both the control and the server behind the proxy.
func TestServerConformanceThroughTheProxy(t *testing.T) {
	for revision, set := range map[string]struct {
		scenarios int
		mode      string
	}{harness.Legacy: {30, "-stateless=false"}, harness.Modern: {37, "-stateless=true"}} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			program := harness.Tool(t, "everything-server")
			listen := func() string {
				address := harness.FreeAddress(t)
				harness.Listen(t, harness.NewHome(t).Program(program, "-http", address, set.mode), address)
				return "http://" + address + "/mcp"
			}
			control := harness.NewHome(t).RunConformance("server", revision, "--url", listen())

			for behind, entry := range map[string]harness.Object{
				"Streamable HTTP": {"url": listen(), "transport": "streamable-http"},
				"stdio":           {"command": program},
			} {
				t.Run(behind, func(t *testing.T) {
					home := harness.NewHome(t)
					home.Servers(harness.Object{"fixture": entry})
					proxy := home.Serve("proxy", "--server", "fixture", "--no-prefix", "--no-auth")
					home.RunConformance("server", revision, "--url", proxy.URL).RequirePass(t, control, set.scenarios)
					require.Contains(t, home.OK("logs", "-n", "0"), "test_simple_text ok", "the calls went through the proxy")
				})
			}
		})
	}
}
