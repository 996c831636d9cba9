package proxy

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

type object = harness.Object

const toolsChanged = "notifications/tools/list_changed"

var (
	fixture = harness.FixtureEntry
	eras    = []string{harness.Legacy, harness.Modern}
)

func homeWith(t *testing.T, servers object) *harness.Home {
	home := harness.NewHome(t)
	home.Servers(servers)
	return home
}

func with(entry object, key string, value any) object {
	entry[key] = value
	return entry
}

// start runs the proxy with "stdio" or "http" in front.
func start(home *harness.Home, front string, flags ...string) *harness.Process {
	if args := append([]string{"proxy"}, flags...); front == "http" {
		return home.Serve(append(args, "--no-auth")...)
	}
	return home.Start(append([]string{"proxy"}, flags...)...)
}

// connect runs the proxy on stdio for one legacy client.
func connect(home *harness.Home, flags ...string) *harness.Client {
	return start(home, "stdio", flags...).Connect(&harness.Client{})
}

// A pairing is one way from a client through the proxy to a server.
type pairing struct{ front, client, back, server string }

// eachPairing runs test for both fronts, both eras of client, and both eras of server on stdio and on HTTP.
func eachPairing(t *testing.T, test func(*testing.T, pairing)) {
	t.Parallel()
	for _, front := range []string{"stdio", "http"} {
		for _, client := range eras {
			for _, back := range []string{"stdio", "http"} {
				for _, server := range []string{"legacy", "modern"} {
					t.Run(front+" "+client+" to "+back+" "+server, func(t *testing.T) {
						t.Parallel()
						test(t, pairing{front, client, back, server})
					})
				}
			}
		}
	}
}

// start runs the proxy over one fixture, named "fx".
func (p pairing) start(t *testing.T, home *harness.Home, fixtureFlags ...string) *harness.Process {
	fixtureFlags = append(fixtureFlags, "-era", p.server)
	entry := fixture(t, fixtureFlags...)
	if p.back == "http" {
		address := harness.FreeAddress(t)
		harness.Listen(t, home.Program(harness.Fixture(t), append(fixtureFlags, "-http", address)...), address)
		entry = object{"url": "http://" + address, "transport": "streamable-http"}
	}
	home.Servers(object{"fx": entry})
	return start(home, p.front)
}

// listen has a modern client ask for notifications that a legacy one gets unasked.
func listen(c *harness.Client, notifications string) {
	if c.Version == harness.Modern {
		before := len(c.Heard("notifications/subscriptions/acknowledged"))
		c.Send(c.Frame(`"listen`+strconv.Itoa(before)+`"`, "subscriptions/listen", `{"notifications":`+notifications+`}`))
		c.Await("notifications/subscriptions/acknowledged", before+1)
	}
}

// lines is a file that the fixture adds to, which may not be there yet.
func lines(home *harness.Home, name string) []string {
	text, _ := os.ReadFile(home.Path(name))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func received(home *harness.Home, name, text string) (n int) {
	for _, line := range lines(home, name) {
		if strings.Contains(line, text) {
			n++
		}
	}
	return n
}

func alive(t *testing.T, pid string) bool {
	n, err := strconv.Atoi(pid)
	require.NoError(t, err)
	process, err := os.FindProcess(n)
	return err == nil && process.Signal(syscall.Signal(0)) == nil
}

func awaitExit(t *testing.T, pid string) {
	t.Helper()
	harness.Eventually(t, "server "+pid+" to stop", func() bool { return !alive(t, pid) })
}

func refusal(t *testing.T, m harness.Message, code int, text string) {
	t.Helper()
	require.NotNil(t, m.Error, "got %.200s", m.Result)
	require.Contains(t, m.Error.Message, text)
	require.Equal(t, code, m.Error.Code)
}
