package tomlfile

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/require"
)

// FuzzEdit holds an edit of the text to the same edit of what a TOML library decodes from it.
func FuzzEdit(f *testing.F) {
	for _, text := range append(layouts, "[[s.u]]\n[s.u.x]\n", "s = {\n  u = 1, # one\n  v = {x = 2},\n}\n", "[s]\nu.x = 1\n[s.u.env]\n",
		"s = { u = 1 # one\n, v = 2 # two\n}", "s = { v = 2 # two\n, u = 1 }", "s = { v = 2, u = 1, }", "s = {u=1,v=2}", "s = { u.a = 1, v = 2, u.b = 1 }",
		"[s.u.env]\nK = 1\n[s.u]\n", "[s.u]\n[[s.u.env]]\n[s.u.x]", "\r\n\n[s.u]\r\nx.y = 1\n[s.u.x.z]\n\n\n[s]\nv = 1") {
		f.Add(text, "u", "x", "a value")
	}
	f.Fuzz(func(t *testing.T, text, name, key, value string) {
		if _, err := file.Read(t.Context(), []byte(text)); err != nil || !utf8.ValidString(name+" "+key+" "+value) {
			return
		}
		entry := map[string]any{key: value, "env": map[string]any{key: []any{value, true}}}
		encoded, err := json.Marshal(entry, json.Deterministic(true))
		require.NoError(t, err)

		want, section := decoded(t, text)
		section[name] = entry
		set := edit(t, text, change(name, string(encoded)))
		got, _ := decoded(t, set)
		require.Equal(t, fmt.Sprintf("%#v", want), fmt.Sprintf("%#v", got), set) // printed, since NaN equals nothing
		require.Equal(t, set, edit(t, set, change(name, string(encoded))), "the same edit again changes nothing")

		delete(section, name)
		for _, from := range []string{text, set} {
			got, _ = decoded(t, edit(t, from, change(name, "")))
			require.Equal(t, fmt.Sprintf("%#v", want), fmt.Sprintf("%#v", got), from)
		}
	})
}

// decoded gives a text's values, and among them its section, which is made if it is absent.
func decoded(t *testing.T, text string) (root, section map[string]any) {
	root = map[string]any{}
	require.NoError(t, toml.Unmarshal([]byte(strings.TrimPrefix(text, byteOrderMark)), &root), text)
	if root[file.Section] == nil {
		root[file.Section] = map[string]any{}
	}
	return root, root[file.Section].(map[string]any)
}
