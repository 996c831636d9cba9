package sdk_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/clawmcp/clawmcp/sdk"
)

func TestRespell(t *testing.T) {
	editor := sdk.Spelling{Reference: "${env:%s}", Special: "${"}
	for _, c := range []struct {
		spelling         sdk.Spelling
		value, want, err string
	}{
		{editor, "a${X}b${Y_1}", "a${env:X}b${env:Y_1}", ""},
		{editor, "pa$word", "pa$word", ""},
		{editor, "$${X}", "", "env.K holds a literal ${"},
		{editor, "${lower}", "", "env.K holds a literal ${"},
		{sdk.Spelling{}, "$${X} $$${Y} ${z}", "${X} $${Y} ${z}", ""},
		{sdk.Spelling{}, "${X}", "", "env.K uses ${X}"},
	} {
		server := sdk.Server{Env: map[string]string{"K": c.value}}
		got, err := server.Respell(c.spelling)
		assert.Equal(t, c.want, got.Env["K"], c.value)
		assert.Equal(t, c.value, server.Env["K"], "the original is left alone")
		if c.err == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, c.err)
		}
	}
}

func TestEscapedTextHasNoVariables(t *testing.T) {
	for _, text := range []string{"${X}", "$${X}", "a$$${X}${Y}$", "${x}", "${"} {
		literals, names := sdk.SplitVariables(sdk.EscapeVariables(text))
		assert.Equal(t, []string{text}, literals)
		assert.Empty(t, names)
	}
}
