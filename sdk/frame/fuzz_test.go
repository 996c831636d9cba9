package frame

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzText holds the line reader to bytes.Lines, and MapStrings to encoding/json's tokens.
func FuzzText(f *testing.F) {
	f.Add([]byte("\uFEFF{}\r\n\n"+`{"id":1,"result":"a long line, \u0061 \ud83d\ude00"}`+"\n [1e400, \"a\"]"), uint8(20))
	f.Add([]byte(`{"a" : ["\"a", {"b":null}], "a":-0}`), uint8(35))
	f.Add([]byte(`{"method":"m","a\"id":3}`), uint8(5))
	f.Add([]byte(`{"id":1234567890123,"result":{}}`), uint8(5))
	f.Fuzz(func(t *testing.T, text []byte, limit uint8) {
		checkLines(t, text, int(limit))
		checkMapStrings(t, text)
	})
}

func checkLines(t *testing.T, text []byte, limit int) {
	// The smallest buffer, so that short inputs take the paths of long lines.
	r := &Reader{in: bufio.NewReaderSize(bytes.NewReader(text), 16), limit: limit}
	for line := range bytes.Lines(text) {
		want := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		fits := len(bytes.TrimSuffix(line, []byte("\n"))) <= limit
		if !fits && len(bytes.TrimRight(line, "\r\n")) <= limit {
			return // over the limit by carriage returns alone, it may go either way
		}
		if fits && len(want) == 0 {
			continue
		}
		got, err := r.Next()
		if fits {
			require.NoError(t, err)
			require.Equal(t, string(want), string(got))
			continue
		}
		large, ok := errors.AsType[*TooLargeError](err)
		require.True(t, ok, "%q is over %d bytes, and gave %q, %v", line, limit, got, err)
		if m, err := Parse(want); err == nil && large.ID != nil {
			require.Equal(t, string(m.ID), string(large.ID), "only the message's own id may be blamed")
		}
	}
	_, err := r.Next()
	require.ErrorIs(t, err, io.EOF)
}

func checkMapStrings(t *testing.T, text []byte) {
	require.Equal(t, string(text), string(MapStrings(text, func(s string) string { return s })))
	change := strings.NewReplacer("a", "\"\n").Replace
	if changed := MapStrings(text, change); json.Valid(text) {
		require.Equal(t, tokens(t, text, change), tokens(t, changed, strings.Clone))
	}
}

func tokens(t *testing.T, text []byte, change func(string) string) (all []any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(t, err)
		if s, ok := token.(string); ok {
			token = change(s)
		}
		all = append(all, token)
	}
}
