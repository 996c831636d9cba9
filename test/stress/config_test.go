//go:build stress && linux

package stress

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

// A server is a fixture that records all that it is sent.
type server struct {
	name, record string
	entry        harness.Object
	// fickle says that the config may disable it.
	fickle bool
}

type config struct {
	home    *harness.Home
	servers []*server
	idleMs  int
}

// newConfig mixes eras and transports. The proxy starts the stdio servers; those on HTTP are the test's.
func newConfig(t *testing.T, home *harness.Home, servers int) *config {
	c := &config{home: home, idleMs: 5000}
	for i := range servers {
		s := &server{name: fmt.Sprintf("s%d", i), record: home.Path(fmt.Sprintf("s%d.record", i)), fickle: i%25 == 1}
		flags := []string{"-record", s.record, "-era", []string{"legacy", "modern", "both"}[i%3]}
		if s.entry = harness.FixtureEntry(t, flags...); i%5 == 4 {
			address := harness.FreeAddress(t)
			harness.Listen(t, home.Program(harness.Fixture(t), append(flags, "-http", address)...), address)
			s.entry = harness.Object{"url": "http://" + address, "transport": "streamable-http"}
		}
		// Longer than a client's patience, so that a lost reply cannot pass as a timeout.
		s.entry["requestTimeoutMs"] = 10 * harness.Patience.Milliseconds()
		c.servers = append(c.servers, s)
	}
	return c
}

func (c *config) save(t *testing.T) {
	entries := harness.Object{}
	for _, s := range c.servers {
		entries[s.name] = s.entry
	}
	c.replace(t, harness.JSON(harness.Object{"mcp": harness.Object{"servers": entries, "sessionIdleTtlMs": c.idleMs}}))
}

func (c *config) replace(t *testing.T, text string) {
	require.NoError(t, os.Rename(c.home.Write(harness.ConfigFile+".new", text), c.home.Path(harness.ConfigFile)))
}

func (c *config) enableAll(t *testing.T) {
	for _, s := range c.servers {
		delete(s.entry, "enabled")
	}
	c.save(t)
}
