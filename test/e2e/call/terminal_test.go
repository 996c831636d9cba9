//go:build unix

package call

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnATerminalTheServersQuestionsAreAsked(t *testing.T) {
	for _, era := range []string{"legacy", "modern"} {
		t.Run(era, func(t *testing.T) {
			home := fixtureHome(t, nil, "-era", era)
			for typed, want := range map[string]string{
				"\nold\n42\n": `{"action":"accept","content":{"age":42}}`,
				"n\n":         `{"action":"decline"}`,
				"\x04":        `{"action":"cancel"}`,
			} {
				keyboard, terminal, err := pty.Open()
				require.NoError(t, err)
				_, err = io.WriteString(keyboard, typed)
				require.NoError(t, err)
				cmd := home.Command("call", "fx.elicit", "text=How old?")
				cmd.Stdin = terminal
				result := home.Wait(cmd)
				keyboard.Close()
				terminal.Close()
				assert.Equal(t, want, strings.TrimSpace(result.Stdout))
				assert.Contains(t, result.Stderr, "The server asks: How old?")
			}
			assert.NotContains(t, home.Run("call", "fx.elicit").Stdout, "accept", "with no terminal nobody is asked")
		})
	}
}
