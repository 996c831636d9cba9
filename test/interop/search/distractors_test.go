//go:build interop

package search

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/clawmcp/clawmcp/test/harness"
)

// Each made-up thing gets one tool from each of these groups, in one of the ways that servers word it.
// In a sentence, N stands for the noun and G for what it is.
var operations = [][]struct{ verb, sentence string }{
	{
		{"create", "Create a new N, which is G. Returns its ID."},
		{"add", "Add a N (G) to the current workspace."},
		{"new", "Make a N from the given fields. A N is G."},
	},
	{
		{"get", "Get the details of one N by its ID or name. A N is G."},
		{"list", "List every N that the user has access to, newest first. Each is G."},
		{"search", "Search for a N by keyword and return those that match. A N is G."},
		{"read", "Read a N and return its full contents."},
		{"find", "Find a N (G) using filters, with paging."},
	},
	{
		{"update", "Update an existing N. Only the fields given are changed."},
		{"edit", "Edit a N: G."},
		{"rename", "Give a N a new name, keeping its history."},
	},
	{
		{"delete", "Permanently delete a N. This cannot be undone."},
		{"remove", "Remove a N (G) and everything that depends on it."},
	},
}

// distractors are config entries for servers on other subjects, whose tools use many of the same words as the real ones.
func distractors(t *testing.T, home *harness.Home) harness.Object {
	random, servers := rand.New(rand.NewPCG(1, 1)), harness.Object{}
	for _, row := range readTable(t, "subjects.tsv") {
		var names, definitions []string
		for _, thing := range row[1:] {
			parts := strings.Split(thing, ": ")
			noun, gloss := parts[0], parts[1]
			add := func(verb, description string) {
				name := strings.ReplaceAll(verb+" "+noun, " ", "_")
				names = append(names, name)
				definitions = append(definitions, harness.JSON(harness.Object{
					"name": name, "description": description,
					"inputSchema": harness.Object{"type": "object", "properties": harness.Object{
						"id": harness.Object{"type": "string", "description": "The ID or name of the " + noun},
					}},
				}))
			}
			add(parts[2], parts[3]+".")
			for _, wordings := range operations {
				chosen := wordings[random.IntN(len(wordings))]
				add(chosen.verb, strings.NewReplacer(" N", " "+noun, " G", " "+gloss, "(G", "("+gloss).Replace(chosen.sentence))
			}
		}
		entry := harness.FixtureEntry(t, "-define", home.Write(row[0]+".jsonl", strings.Join(definitions, "\n")))
		entry["toolFilter"] = harness.Object{"include": names}
		servers[row[0]] = entry
	}
	return servers
}
