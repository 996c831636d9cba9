package ui

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/sdk/json5"
)

func TestMerge(t *testing.T) {
	parse := func(text string) *json5.Node {
		node, err := json5.Parse([]byte(text))
		require.NoError(t, err)
		return node
	}
	for _, c := range []struct{ name, base, mine, theirs, want string }{
		{"different keys", `{s: {a: {x: 1}}}`, `{s: {a: {x: 2}}}`, `{s: {a: {x: 1, y: 1}, b: {}}}`, `{s: {a: {x: 2, y: 1}, b: {}}}`},
		{"mine wins a value", `{x: [1]}`, `{x: [2]}`, `{x: [3]}`, `{x: [2]}`},
		{"their removal stays", `{s: {a: {}, b: {}}}`, `{s: {a: {x: 1}, b: {}}}`, `{s: {a: {}}}`, `{s: {a: {x: 1}}}`},
		{"a server that I changed comes back whole", `{s: {a: {x: 1}}}`, `{s: {a: {x: 1, y: 1}}}`, `{s: {}}`, `{s: {a: {x: 1, y: 1}}}`},
		{"a server that I removed goes whole", `{s: {a: {x: 1}}}`, `{s: {}}`, `{s: {a: {x: 1, y: 1}}}`, `{s: {}}`},
		{"a block keeps the keys that I never saw", `{oauth: {x: 1}}`, `{}`, `{oauth: {x: 1, y: 1}}`, `{oauth: {y: 1}}`},
	} {
		merged, err := merge(parse(c.base), parse(c.mine), parse(c.theirs))
		require.NoError(t, err)
		assert.JSONEq(t, string(parse(c.want).JSON()), string(merged.JSON()), c.name)
	}
}
