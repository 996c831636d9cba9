package proxy

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

func TestASubscriptionGivenUpWhileItIsBeingMadeEnds(t *testing.T) {
	t.Parallel()
	home := homeWith(t, object{"fx": fixture(t, "-era", "legacy", "-delay", "1s", "-starts", "starts", "-record", "seen")})
	c := connect(home)
	c.Send(c.Frame(`"s"`, "resources/subscribe", `{"uri":"fixture://a"}`))
	harness.Eventually(t, "the server to start", func() bool { return len(lines(home, "starts")) == 1 })
	require.Nil(t, c.Request("resources/unsubscribe", `{"uri":"fixture://a"}`).Error)
	c.Await("", 1)
	harness.Eventually(t, "the server to be told", func() bool {
		return received(home, "seen", "resources/unsubscribe") == received(home, "seen", "resources/subscribe")
	})
}
