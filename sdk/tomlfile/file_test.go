package tomlfile

import (
	"math/rand/v2"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/sdk"
)

var file = File{Section: "s"}

func change(name, value string) sdk.Entry { return sdk.Entry{Name: name, JSON: []byte(value)} }

func edit(t *testing.T, text string, changes ...sdk.Entry) string {
	t.Helper()
	out, err := file.Edit(t.Context(), []byte(text), changes)
	require.NoError(t, err, text)
	return string(out)
}

func TestEdit(t *testing.T) {
	for _, c := range []struct{ name, text, value, want string }{
		{"a new file", "", `{"x":"1","l":["a"],"m":{"k k":1.5}}`, "[s.a]\nx = \"1\"\nl = [\"a\"]\nm = { \"k k\" = 1.5 }\n"},
		{"line endings are followed", "k = 1\r\n", `{"x":1}`, "k = 1\r\n\r\n[s.a]\r\nx = 1\r\n"},
		{"an update keeps place and comments", "[s.a] # mine\n# why\nx = 1 # one\ny = 'kept'\nz = 3\n\n[t]\n", `{"x":2,"y":"kept","n":true}`,
			"[s.a] # mine\n# why\nx = 2 # one\ny = 'kept'\nn = true\n\n[t]\n"},
		{"a changed sub-table is folded in", "[s.a]\nx = 1\n[s.a.env]\nK = 'v'\n[s.a.tools.t]\nok = true\n", `{"x":1,"env":{"K":"w"},"tools":{"t":{"ok":true}}}`,
			"[s.a]\nx = 1\nenv = { K = \"w\" }\n[s.a.tools.t]\nok = true\n"},
		{"dotted keys are replaced", "s.a.x = 1\ns.b.x = 2\n", `{"x":3}`, "s.b.x = 2\n\n[s.a]\nx = 3\n"},
		{"an inline entry is deleted", "[s]\na = { x = 1 } # gone\nb = { x = 2 }\n", "", "[s]\nb = { x = 2 }\n"},
		{"comments around a deleted entry stay", "# top\n[s.\"a\"]\nx = [\n 1,\n]\n# inside\ny = 2\n# next\n[t]\n[s.a.env]\nK = 'v'\n", "", "# top\n# next\n[t]\n"},
		{"a header in a string is text", "d = '''\n[s.a]\nx = 1\n'''\n", "", "d = '''\n[s.a]\nx = 1\n'''\n"},
		{"a kept member's comment stays", "s = { b = 1 # mine\n, a = 2 }\n", "", "s = { b = 1 # mine\n,  }\n"},
		{"an inline section grows", "s = { b = { x = 1 } }\n", `{"x":2}`, "s = { a = { x = 2 }, b = { x = 1 } }\n"},
		{"an inline section loses its last member and the comma", "s = { b = {}, a.x = 1, a.y = 2 }\n", "", "s = { b = {} }\n"},
	} {
		t.Run(c.name, func(t *testing.T) { assert.Equal(t, c.want, edit(t, c.text, change("a", c.value))) })
	}
}

var layouts = []string{
	"", "\n", "# only a comment", "\uFEFFk = 1\n", "k = 1\r\n[t]\r\nx = 1", "k = 1\n\n\n", "s = {}\n", "s = {u = {x = 1}, v.x = 2}\n",
	"s = { u = { x = 1 } } # c\n", "s = { }\n", "[s]\nu = { x = 1 }\n", "s.u.x = 1\n[t]\n", "[s.u]\nx = 1\n\n[s.u.env]\nK = 'v'\n# end\n\n[[t]]\nx = 1\n[s.v]\n",
}

func TestAddingAndDeletingGivesTheSameBytes(t *testing.T) {
	for _, text := range layouts {
		added := edit(t, text, change("a", `{"x":1}`), change("b.c", `{"y":["z"]}`))
		assert.Equal(t, text, edit(t, added, change("a", ""), change("b.c", "")))
	}
}

func TestRandomEditsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{"u", "v", "x", "env", "a.b", "", "é \"'\\", "\n[s.u]\x7f\x00\u2028"}
	word := func() string { return words[random.IntN(len(words))] }
	read := func(text string) map[string]string {
		entries, err := file.Read(t.Context(), []byte(text))
		require.NoError(t, err)
		values := map[string]string{}
		for _, entry := range entries {
			values[entry.Name] = string(entry.JSON)
		}
		return values
	}
	for _, text := range layouts {
		for want := read(text); random.IntN(100) > 0; require.Equal(t, want, read(text), text) {
			var changes []sdk.Entry
			for _, i := range random.Perm(len(words))[:3] {
				value, err := json.Marshal(map[string]any{word(): word(), word(): map[string]any{word(): []any{word(), 1.5}}}, json.Deterministic(true))
				require.NoError(t, err)
				if want[words[i]] = string(value); random.IntN(2) == 0 {
					value = nil
					delete(want, words[i])
				}
				changes = append(changes, sdk.Entry{Name: words[i], JSON: value})
			}
			text = edit(t, text, changes...)
		}
	}
}

func TestFaultsNameTheLineAndNotItsText(t *testing.T) {
	for text, want := range map[string]string{
		"k = 1\ntoken = \"hunter2\n": "line 2",
		"[s.a]\nx = 1\n[s.a]\n":      "line 3",
		"x = 1\nx = 2\n":             "line 2",
		"s = 5\n":                    "s is not a table",
		"\xff\xfek\x00":              "UTF-16",
		"\n# caf\xe9\n":              "save the file as UTF-8",
	} {
		_, err := file.Read(t.Context(), []byte(text))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
