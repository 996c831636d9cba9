package frame

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNestedIndexesBothLevels(t *testing.T) {
	outer, inner := Nested([]byte(` {"a":1.5e3, "in" : {"b":9007199254740993,"in":{"c":1}} ,"z":"7"}`), "in")
	assert.Equal(t, outer.Get("in"), inner.Raw())
	assert.Equal(t, []int64{1500, 0, 9007199254740993, 0}, []int64{outer.Int("a"), outer.Int("z"), inner.Int("b"), inner.Int("c")})

	outer, inner = Nested([]byte(`{"in":{"b":1},"z":}`), "in")
	assert.Zero(t, outer)
	assert.Zero(t, inner)
}
