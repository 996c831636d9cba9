package frame

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseRefusesWhatPeersWouldReadDifferently(t *testing.T) {
	for name, raw := range map[string]string{
		"two ids":              `{"id":1,"method":"m","id":2}`,
		"two methods":          `{"id":1,"method":"m","method":"n"}`,
		"two names":            `{"id":1,"method":"m","params":{"name":"a","name":"b"}}`,
		"an escaped name":      `{"id":1,"method":"m","params":{"name":"a","n\u0061me":"b"}}`,
		"a name in other case": `{"id":1,"method":"m","params":{"name":"a","Name":"b"}}`,
		"a call and an answer": `{"id":1,"method":"m","result":{}}`,
		"only an id":           `{"id":1}`,
	} {
		m, err := Parse([]byte(raw))
		assert.ErrorIs(t, err, ErrInvalid, name)
		assert.Equal(t, "1", string(m.ID), name)
	}
	for _, raw := range []string{``, `{`, `{"method":"m"} x`, `{"method":"m","params":{"a":}}`, strings.Repeat("[", 50_000)} {
		_, err := Parse([]byte(raw))
		require.Error(t, err)
		assert.NotErrorIs(t, err, ErrInvalid)
	}
}

func TestEditsLeaveOtherBytesAlone(t *testing.T) {
	o := ObjectOf([]byte(`{ "a" : 9007199254740993, "b":"<\u0041>" ,"c": [1, 2] }`))
	for want, got := range map[string]Object{
		`{ "a" : 9007199254740993, "b":0 ,"c": [1, 2] }`:                o.With("b", []byte("0")),
		`{ "a" : 9007199254740993, "b":"<\u0041>" ,"c": [1, 2],"d":1 }`: o.With("d", []byte("1")),
		`{ "b":"<\u0041>" ,"c": 3 }`:                                    o.Without("a").With("c", []byte("3")),
		`{ "a" : 9007199254740993 }`:                                    o.Without("b", "c"),
		`{"d":1  }`:                                                     o.Without("a", "b", "c").With("d", []byte("1")),
		`{"d":1}`:                                                       Object{}.With("d", []byte("1")),
	} {
		assert.Equal(t, want, string(got.Raw()))
	}
	assert.Equal(t, "<A>", o.String("b"))
}

// FuzzParse holds the scanner and its edits to what encoding/json makes of the same text.
func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":"7","method":"tools/call","params":{"name":"a", "arguments":{"n":1e400}}}`), "name")
	f.Add([]byte("{\"result\":{\"a\":1,\n\"a\":[{}],\"b\":null},\"id\":0}"), "a")
	f.Add([]byte(`{"result":0}`), "")
	f.Fuzz(func(t *testing.T, raw []byte, key string) {
		before := bytes.Clone(raw)
		m, err := Parse(raw)
		require.Equal(t, before, raw)
		if err != nil {
			return
		}
		require.True(t, json.Valid(bytes.TrimSpace(raw)))
		again, err := Parse(m.Bytes())
		require.NoError(t, err)
		require.Equal(t, cmp.Or(string(m.ID), "null"), cmp.Or(string(again.ID), "null"))
		require.NotContains(t, string(m.Bytes()), "\n")

		for _, o := range []Object{m.Params, m.Result} {
			var want map[string]json.RawMessage
			if json.Unmarshal(o.Raw(), &want) != nil || want == nil || strings.ContainsRune(key, '\uFFFD') {
				continue
			}
			require.Equal(t, string(want[key]), string(o.Get(key)))
			for _, value := range [][]byte{[]byte("true"), nil} {
				if want[key] = value; value == nil {
					delete(want, key)
				}
				var got map[string]json.RawMessage
				o = o.With(key, value)
				require.NoError(t, json.Unmarshal(o.Raw(), &got))
				require.Equal(t, want, got)
			}
		}
	})
}

func TestReaderSkipsAnOversizedLineAndNamesItsID(t *testing.T) {
	big := strings.Repeat("x", 300<<10)
	r := NewReader(strings.NewReader("\uFEFF{}\r\n\n"+
		`{"id":1,"result":"`+big+"\"}\n"+
		`{"result":"`+big+`","id":"two"}`+"\n"+
		`{"result":{"a":"`+big+`","id":3}}`+"\n"+big[:100<<10]), 200<<10)
	line, err := r.Next()
	require.NoError(t, err)
	assert.Equal(t, "{}", string(line))
	for _, id := range []string{`1`, `"two"`, ``} {
		var tooLarge *TooLargeError
		_, err = r.Next()
		require.ErrorAs(t, err, &tooLarge)
		assert.Equal(t, id, string(tooLarge.ID))
	}
	line, err = r.Next()
	require.NoError(t, err)
	assert.Len(t, line, 100<<10)
	_, err = r.Next()
	assert.ErrorIs(t, err, io.EOF)
}

func TestWriterQueuesInOrderUpToItsLimit(t *testing.T) {
	in, out, err := os.Pipe()
	require.NoError(t, err)
	defer in.Close()
	defer out.Close()
	w := NewWriter(out, 1<<20)
	var sent []byte
	for i := byte(0); ; i++ {
		part := bytes.Repeat([]byte{i}, 50_000)
		if err := w.Write(part, []byte("\n")); err != nil {
			require.ErrorIs(t, err, ErrFull)
			break
		}
		sent = append(append(sent, part...), '\n')
	}
	got := make([]byte, len(sent))
	_, err = io.ReadFull(in, got)
	require.NoError(t, err)
	require.NoError(t, w.Flush(t.Context()))
	assert.True(t, bytes.Equal(sent, got))
}
