//go:build interop

// Package search checks that `proxy --search` finds real servers' tools among hundreds, from plain descriptions.
package search

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

func TestRightToolIsInTheTopThree(t *testing.T) {
	home := harness.NewHome(t)
	servers := distractors(t, home)
	servers["everything"] = harness.Object{"command": harness.Tool(t, "mcp-server-everything")}
	servers["memory"] = harness.Object{"command": harness.Tool(t, "mcp-server-memory")}
	servers["filesystem"] = harness.Object{"command": harness.Tool(t, "mcp-server-filesystem"), "args": []string{home.Dir}}
	home.Servers(servers)

	// Listing fills the cache, so that no search below runs before a server is ready.
	lister := home.Start("proxy").Connect(&harness.Client{})
	var all []string
	harness.Eventually(t, "every server's tools", func() bool {
		all = lister.Tools()
		for name := range servers {
			if !slices.ContainsFunc(all, func(tool string) bool { return strings.HasPrefix(tool, name+"__") }) {
				return false
			}
		}
		return true
	})
	require.GreaterOrEqual(t, len(all), 500)
	client := home.Start("proxy", "--search").Connect(&harness.Client{})

	for _, set := range []string{"first.tsv", "second.tsv"} {
		queries, hits, firsts := readTable(t, set), 0, 0
		require.GreaterOrEqual(t, len(queries), 50)
		for _, row := range queries {
			query, right := row[0], strings.Fields(row[1])
			require.Subset(t, all, right)
			found := topThree(t, client, query)
			switch slices.IndexFunc(found, func(tool string) bool { return slices.Contains(right, tool) }) {
			case -1:
				t.Logf("missed %q: found %v", query, found)
			case 0:
				firsts++
				fallthrough
			default:
				hits++
			}
		}
		t.Logf("%s: of %d, %d in the top three and %d first, among %d tools", set, len(queries), hits, firsts, len(all))
		assert.GreaterOrEqual(t, 10*hits, 9*len(queries), set)
	}

	assert.Equal(t, "Echo: hi", client.Text("tools_call", `{"name":"everything__echo","arguments":{"message":"hi"}}`))
}

func topThree(t *testing.T, client *harness.Client, query string) (names []string) {
	var found struct{ Tools []struct{ Name string } }
	require.NoError(t, json.Unmarshal([]byte(client.Text("tools_search", harness.JSON(harness.Object{"query": query, "limit": 3}))), &found))
	require.LessOrEqual(t, len(found.Tools), 3)
	for _, tool := range found.Tools {
		names = append(names, tool.Name)
	}
	return names
}

// readTable reads tab-separated rows, leaving out comments.
func readTable(t *testing.T, name string) (rows [][]string) {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, "#") {
			rows = append(rows, strings.Split(strings.TrimSpace(line), "\t"))
		}
	}
	return rows
}
