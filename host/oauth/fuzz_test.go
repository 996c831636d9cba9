package oauth

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// FuzzChallenge writes values into a WWW-Authenticate header as RFC 9110 quotes them, and reads them back.
func FuzzChallenge(f *testing.F) {
	f.Add("files:read files:write", `a "quoted", scope=word`)
	f.Add("", `C:\`)
	f.Fuzz(func(t *testing.T, scope, description string) {
		parseChallenge(scope, description) // any text at all is survived
		if both := scope + " " + description; !utf8.ValidString(both) || strings.ContainsFunc(both, unicode.IsControl) {
			return
		}
		escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
		bearer := fmt.Sprintf(`Bearer error_description="%s", scope="%s", error=invalid_token`, escape(description), escape(scope))
		want := challenge{Scope: scope, Code: "invalid_token", Description: description}
		require.Equal(t, want, parseChallenge(bearer))
		require.Equal(t, want, parseChallenge(`Basic realm="`+escape(description)+`", `+bearer+`, DPoP scope="other"`))
		require.Equal(t, want, parseChallenge("Negotiate", bearer))
	})
}
