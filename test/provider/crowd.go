package provider

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

// A Crowd makes many probes want a refresh at the same moment. It holds the first refresh open
// until all have arrived, which each shows by connecting to a second server, the beacon.
type Crowd struct {
	t       testing.TB
	home    *harness.Home
	p       *Provider
	arrived sync.Map
	members []*exec.Cmd
	gate    chan struct{}
}

// NewCrowd gives the home two servers: docs, which logs in to the provider, and the beacon.
func (p *Provider) NewCrowd(t testing.TB, home *harness.Home) *Crowd {
	c, beacon := &Crowd{t: t, home: home, p: p}, Start(t)
	beacon.Fault(MCP, func(_ http.ResponseWriter, r *http.Request) { c.arrived.Store(r.Header.Get("X-Member"), true) })
	docs, patience := p.Entry(t), 2*harness.Patience.Milliseconds()
	docs["connectionTimeoutMs"], docs["requestTimeoutMs"] = patience, patience
	home.Env = append(home.Env, "MEMBER=none")
	home.Servers(harness.Object{"docs": docs, "beacon": harness.Object{
		"url": beacon.URL, "transport": "streamable-http", "connectionTimeoutMs": patience, "requestTimeoutMs": patience,
		"headers": harness.Object{"Authorization": "Bearer " + beacon.Mint(), "X-Member": "${MEMBER}"},
	}})
	return c
}

// Lead makes the token expired, starts a probe and waits until its refresh is held.
func (c *Crowd) Lead(cmd *exec.Cmd) {
	c.t.Helper()
	gate, before := make(chan struct{}), c.p.Count(Refresh)
	c.gate, c.members = gate, nil
	c.arrived.Clear()
	c.p.Age(c.t, c.home)
	c.p.Fault(Refresh, func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-gate:
		case <-r.Context().Done():
		}
	})
	c.Join(cmd)
	harness.Eventually(c.t, "the first refresh", func() bool { return c.p.Count(Refresh) > before })
}

// Join starts more probes, and waits until they have begun to connect.
func (c *Crowd) Join(cmds ...*exec.Cmd) {
	c.t.Helper()
	for _, cmd := range cmds {
		cmd.Env = append(slices.Clone(cmd.Env), fmt.Sprint("MEMBER=", len(c.members)))
		cmd.Stdout = new(strings.Builder)
		cmd.Stderr = cmd.Stdout
		require.NoError(c.t, cmd.Start())
		c.members = append(c.members, cmd)
	}
	for member := range c.members {
		harness.Eventually(c.t, "a probe to connect", func() bool { _, ok := c.arrived.Load(fmt.Sprint(member)); return ok })
	}
}

// Probes prepares that many runs of `clawmcp probe`.
func (c *Crowd) Probes(count int) (cmds []*exec.Cmd) {
	for range count {
		cmds = append(cmds, c.home.Command("probe", "--json"))
	}
	return cmds
}

// KillLeader kills the process whose refresh is held, and lets later refreshes through.
func (c *Crowd) KillLeader() {
	c.p.Fault(Refresh, nil)
	require.NoError(c.t, c.members[0].Process.Kill())
	_ = c.members[0].Wait()
}

// Release lets the refresh go on, and requires every probe to list the protected server's tools.
func (c *Crowd) Release() {
	c.t.Helper()
	time.Sleep(500 * time.Millisecond) // room for a member that ignores the lock to send its own refresh
	close(c.gate)
	for _, cmd := range c.members {
		assert.NoError(c.t, cmd.Wait(), "%s", cmd.Stdout)
		assert.Contains(c.t, fmt.Sprint(cmd.Stdout), "docs__whoami")
	}
}
