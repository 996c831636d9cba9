package json5_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/sdk/json5"
)

func edit(path, value string) json5.Edit {
	e := json5.Edit{Path: strings.FieldsFunc(path, func(r rune) bool { return r == '.' })}
	if value != "" {
		e.Value = []byte(value)
	}
	return e
}

func TestEdits(t *testing.T) {
	const server = `{"command":"npx","args":["-y","it's"]}`
	for _, c := range []struct{ name, before, path, value, after string }{
		{"an empty document", "{}\n", "a.b", server,
			"{\n  \"a\": {\n    \"b\": {\n      \"command\": \"npx\",\n      \"args\": [\"-y\", \"it's\"]\n    }\n  }\n}\n"},
		{"tabs and CRLF", "{\r\n\t\"a\": 1\r\n}", "b.c", "2", "{\r\n\t\"a\": 1,\r\n\t\"b\": {\r\n\t\t\"c\": 2\r\n\t}\r\n}"},
		{"bare keys, single quotes, trailing commas", "{\n    a: 'x', // why\n    // the end\n}", "my b", server,
			"{\n    a: 'x', // why\n    'my b': {\n        command: 'npx',\n        args: ['-y', \"it's\"],\n    },\n    // the end\n}"},
		{"the comma goes before a comment", "{\n  a: 1 // why\n}", "b", "2", "{\n  a: 1, // why\n  b: 2\n}"},
		{"tall lists", "{\n  \"a\": [\n    1\n  ]\n}", "b", "[2]", "{\n  \"a\": [\n    1\n  ],\n  \"b\": [\n    2\n  ]\n}"},
		{"minified", `{"a":{"b":1}}`, "a.c", server, `{"a":{"b":1,"c":` + server + `}}`},
		{"one line", `{ a: 1 }`, "b.c", "[2,3]", `{ a: 1, b: { c: [2, 3] } }`},
		{"neighbours outvote the file", "{a: 1, b: 2, c: {\"d\": 3}}", "c.e", "4", "{a: 1, b: 2, c: {\"d\": 3, \"e\": 4}}"},
		{"an empty object", "{\n  a: {},\n}", "a.b", "1", "{\n  a: {\n    b: 1,\n  },\n}"},
		{"an object with only a comment", "{\n  a: {\n    // here\n  }\n}", "a.b", "1", "{\n  a: {\n    // here\n    b: 1\n  }\n}"},
		{"only what differs changes", "{a: {/* c */ n: 0x10, s: 'x', /* d */ t: \"y\", gone: 1}}", "a", `{"t":"z","s":"w","n":16}`,
			"{a: {/* c */ n: 0x10, s: 'w', /* d */ t: \"z\"}}"},
		{"list items keep their comments", "{a: [\n  1, // one\n  3, // three\n]}", "a", "[0,1,2,3]", "{a: [\n  0,\n  1, // one\n  2,\n  3, // three\n]}"},
		{"an item goes from the middle", "{a: [1, 2, 0x3]}", "a", "[1,3]", "{a: [1, 0x3]}"},
		{"an item comes first", "{a: [0x1, 2]}", "a", "[0,1,2]", "{a: [0, 0x1, 2]}"},
		{"the last duplicate is set", "{a: 1, a: 2}", "a", "3", "{a: 1, a: 3}"},
		{"every duplicate is deleted", "{a: 1, b: 0, a: 2}", "a", "", "{b: 0}"},
		{"the first is deleted", "{\n  a: 1,\n\n  b: 2\n}", "a", "", "{\n  b: 2\n}"},
		{"the last is deleted", "{\n  a: 1, // one\n  b: {x: 1 /* inside */}\n}", "b", "", "{\n  a: 1 // one\n}"},
		{"comments around a deleted key stay", "{\n  // above\n  a: 1, // beside\n  b: 2,\n}", "a", "", "{\n  // above\n  // beside\n  b: 2,\n}"},
		{"a brace never joins a comment", "{a: 1, // one\n b: 2}", "b", "", "{a: 1 // one\n}"},
		{"the only key is deleted", "{a: {\n  b: 1,\n}}", "a.b", "", "{a: {}}"},
		{"an absent key is deleted", "{a: 1}", "b.c", "", "{a: 1}"},
		{"a key under a scalar is deleted", "{a: 1}", "a.c", "", "{a: 1}"},
		{"text stays text", "{a: 'x'}", "b", `"\"}, // \\\n"`, `{a: 'x', b: '"}, // \\\n'}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			after, err := json5.Apply([]byte(c.before), edit(c.path, c.value))
			require.NoError(t, err)
			assert.Equal(t, c.after, string(after))
		})
	}
}

func TestEditsApplyInOrder(t *testing.T) {
	after, err := json5.Apply([]byte(`{a: {x: 1}, b: 1}`),
		edit("a.y", "2"), edit("a", `{"z":3}`), edit("a.w", "4"), edit("b", ""), edit("c", "5"), edit("c", ""))
	require.NoError(t, err)
	assert.Equal(t, `{a: {z: 3, w: 4}}`, string(after))
}

func TestBadEditsAreRefused(t *testing.T) {
	for want, e := range map[string]json5.Edit{
		`cannot set "a.b": "a" is a number`:      edit("a.b", "1"),
		`the new value of "b": line 1, column 2`: edit("b", "1, c: 2"),
		"cannot delete the whole document":       edit("", ""),
		"deeper than the limit":                  edit("b", strings.Repeat("[", json5.MaxDepth)+strings.Repeat("]", json5.MaxDepth)),
		"too many keys":                          edit(strings.Repeat("b.", 1000), "1"),
	} {
		_, err := json5.Apply([]byte(`{a: 1}`), e)
		assert.ErrorContains(t, err, want)
	}
}

// FuzzEdit turns one text into the meaning of another, then adds and removes a key.
func FuzzEdit(f *testing.F) {
	f.Add("{a: 1, // b\n c: [1, /* d */ 2,], e: {f: 'g'}\n , h: {/**/}}", `{"c":[2,{"x":1}],"e":{},"h":{"i":[]}}`)
	f.Add("{\r\n\t\"a\": [\r\n\t\t1\r\n\t]\r\n}", `{"a":[],"b":"'"}`)
	f.Add("{ // a\n}", `[]`)
	f.Fuzz(func(t *testing.T, text, value string) {
		root, err := json5.Parse([]byte(text))
		want, wantErr := json5.Parse([]byte(value))
		if err != nil || wantErr != nil || strings.Count(value, "[")+strings.Count(value, "{") >= json5.MaxDepth {
			return
		}
		changed, err := json5.Set([]byte(text), nil, []byte(value))
		require.NoError(t, err)
		require.True(t, parse(t, string(changed)).Equal(want))
		require.True(t, json.Valid(changed) || !json.Valid([]byte(text)), "strict JSON became %s", changed)

		if key := []string{"new"}; root.Is(json5.Object) && root.Get(key...) == nil {
			added, err := json5.Set([]byte(text), key, []byte(value))
			require.NoError(t, err)
			removed, err := json5.Apply(added, json5.Edit{Path: key})
			require.NoError(t, err)
			require.Equal(t, text, string(removed), "by way of %q", added)
		}
	})
}

func BenchmarkApply(b *testing.B) {
	for _, size := range []int{500, 5000, 50000} {
		var text strings.Builder
		var edits []json5.Edit
		for i := range size {
			fmt.Fprintf(&text, `"s%d":{"command":"npx","args":["-y","pkg"]},`, i)
			edits = append(edits, edit(fmt.Sprintf("s%d.cwd", i), `"/"`), edit(fmt.Sprintf("n%d", i), `{"url":"u"}`))
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				_, err := json5.Apply([]byte("{"+text.String()+"}"), edits...)
				require.NoError(b, err)
			}
		})
	}
}
