package harness

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// Keys are the sorted keys of a JSON object, such as the output of `list --json`.
func Keys(t testing.TB, object string) []string {
	t.Helper()
	var members map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(object), &members), object)
	return slices.Sorted(maps.Keys(members))
}
