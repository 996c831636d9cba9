package json5_test

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	oracle "github.com/titanous/json5"

	"github.com/clawmcp/clawmcp/sdk/json5"
)

var readable = []struct{ name, text, json string }{
	{"strict", `{"a":[1,true,null,"x"],"b":{}}`, `{"a":[1,true,null,"x"],"b":{}}`},
	{"comments", "// a\n{/* b */a/**/:/***/1// c\r,}// d", `{"a":1}`},
	{"comment marks in a string", `['a // b', "/* c */"]`, `["a // b","/* c */"]`},
	{"bare keys", `{$a_1: 1, null: 2, größe: 3, \u0061b: 4}`, `{"$a_1":1,"null":2,"größe":3,"ab":4}`},
	{"quotes", `['a"b', "a'b", 'a\'b']`, `["a\"b","a'b","a'b"]`},
	{"escapes", `'\b\f\n\r\t\v\0\x41\u00e9\/\q'`, `"\b\f\n\r\t\u000b\u0000Aé/q"`},
	{"surrogates", `["\ud83d\ude00", "\ud83d\u0041"]`, "[\"😀\",\"\uFFFDA\"]"},
	{"continued lines", "'a\\\nb\\\r\nc\\\u2028d'", `"abcd"`},
	{"numbers", `[+1, -0, .5, 5., 1.e3, -0xFf, 1E-2]`, `[1,-0,0.5,5,1e3,-255,1E-2]`},
	{"long numbers keep their digits", `[9007199254740993, 0x20000000000001]`, `[9007199254740993,9007199254740993]`},
	{"numbers that JSON lacks", `[NaN, -Infinity]`, `[null,null]`},
	{"byte order mark and other spaces", "\uFEFF\u00A0[\v1\f,\u2003]\u2029", `[1]`},
	{"Latin-1 in a comment", "// caf\xe9\n1", `1`},
	{"a repeated key has its first place and last value", `{a: 1, b: 2, 'a': 3}`, `{"a":3,"b":2}`},
}

func TestParse(t *testing.T) {
	for _, c := range readable {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.json, string(parse(t, c.text).JSON()))
		})
	}
}

var unreadable = map[string]string{
	"":                             "line 1, column 1: expected a value, but the text ends here",
	"{\n  a: 1\n  b: 2\n}":         "line 3, column 3: expected ',' or '}', found 'b'",
	"{\r\n  é: [1,,]\r\n}":         "line 2, column 9: expected a value, found ','",
	"{\r a 1}":                     "line 2, column 4: expected ':' after the key",
	"\uFEFF{my-key: 1}":            "line 1, column 4: expected ':' after the key, found '-'",
	"{a: 'secret\n'}":              "line 1, column 5: this string is not closed",
	"{a: 1 /* oops }":              "line 1, column 7: this comment is never closed",
	"{a: “x”}":                     "curly quote",
	`{cwd: "C:\users"}`:            `line 1, column 10: this escape is not valid; write a backslash as \\`,
	`"\01"`:                        "escape is not valid",
	"{} {}":                        "line 1, column 4: expected the end of the text",
	"[010]":                        "cannot start with 0",
	"[1e]":                         "exponent",
	"[0x]":                         "hexadecimal",
	"{,}":                          "expected a key or '}'",
	"[\x1b]":                       `found '\x1b'`,
	"{a: 'caf\xe9'}":               "line 1, column 9: the text is not UTF-8",
	"\xff\xfe{\x00}\x00":           "UTF-16",
	"{\x00}\x00":                   "UTF-16",
	strings.Repeat("[", 1_000_000): "line 1, column 201: values nest deeper than the limit of 200",
}

func TestParseErrorsGiveThePlaceAndTheCause(t *testing.T) {
	for text, want := range unreadable {
		_, err := json5.Parse([]byte(text))
		require.ErrorContains(t, err, want)
		assert.ErrorAs(t, err, new(*json5.SyntaxError))
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestGetAndSpans(t *testing.T) {
	const text = `{a:0,b:0,c:0,d:0,e:0,f:0,g:0,h:0,i:0,j:0,k:0,l:0,m:0,n:0,o:0,p:0,q:0, a: {x: [ 1 ]}}`
	root := parse(t, text)
	x := root.Get("a", "x")
	assert.Equal(t, "[ 1 ]", text[x.Start:x.End])
	assert.Len(t, root.Members, 17)
	assert.Equal(t, "0", root.Get("q").Text)
	assert.Nil(t, root.Get("a", "x", "y", "z"))
	assert.Nil(t, root.Get("z").JSON())
}

func TestEqual(t *testing.T) {
	assert.True(t, parse(t, `{a: 0x10, b: ['x', 1e3]}`).Equal(parse(t, `{"b": ["x", 1000.0], "a": 16}`)))
	for a, b := range map[string]string{`1`: `"1"`, `null`: `"null"`, `[]`: `{}`, `{a:null}`: `{b:null}`, `[1,2]`: `[2,1]`, `9007199254740993`: `9007199254740992`} {
		assert.False(t, parse(t, a).Equal(parse(t, b)), "%s and %s", a, b)
	}
}

// FuzzParse checks the parser against two others: the standard library's for JSON, and titanous/json5.
func FuzzParse(f *testing.F) {
	for _, c := range readable {
		f.Add([]byte(c.text))
	}
	for text := range unreadable {
		f.Add([]byte(text[:min(len(text), 300)]))
	}
	// Where titanous/json5 departs from the JSON5 grammar; the interop tests cover these against the npm parser.
	departs := regexp.MustCompile(`[^ -~\n]|\\[^"'\\/bfnrt]|NaN|Infinity|[+-]\.|0[xX][[:xdigit:]]{16}|\[{200}|(?s:/\*.*\*[^/])|/\*[^*]*\*?$`)
	f.Fuzz(func(t *testing.T, text []byte) {
		root, err := json5.Parse(text)
		var got, want any
		if err == nil {
			require.True(t, json.Valid(root.JSON()), "%s", root.JSON())
			if json.Unmarshal(root.JSON(), &got) != nil {
				return // a number beyond float64
			}
		} else if strings.Contains(err.Error(), "limit") || strings.Contains(err.Error(), "UTF-8") {
			return
		}
		if json.Unmarshal(text, &want) == nil {
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
		if departs.Match(text) {
			return
		}
		want = nil
		oracleErr := oracle.Unmarshal(append(bytes.Clone(text), '\n'), &want)
		require.Equal(t, oracleErr == nil, err == nil, "theirs: %v; ours: %v", oracleErr, err)
		if err == nil {
			require.Equal(t, want, got)
		}
	})
}

func parse(t testing.TB, text string) *json5.Node {
	t.Helper()
	root, err := json5.Parse([]byte(text))
	require.NoError(t, err, text)
	return root
}
