package redact

import (
	"slices"
	"strings"
	"unicode"
)

// Credential reports whether a variable, key or header of this name holds a secret.
func Credential(name string) bool {
	words := split(name)
	if len(words) == 0 {
		return false
	}
	switch last := words[len(words)-1]; {
	case endsInCredential(words), last == "key", last == "jwt", last == "dsn", last == "pass":
		return true
	case last == "pwd": // on its own, the working directory
		return len(words) > 1
	case last == "url" || last == "uri":
		return slices.Contains(words, "webhook")
	case describes(last):
		return false
	}
	for i := range words { // SECRET_KEY_BASE, API_KEY_PROD
		if strong(words[i]) || qualifiedKey(words[:i+1]) {
			return true
		}
	}
	return false
}

// secretFlag is the narrow rule, for flags: --api-key has a secret, and --sort-key and --no-auth have not.
func secretFlag(flag string) bool {
	words := split(flag)
	return endsInCredential(words) && words[0] != "no"
}

func endsInCredential(words []string) bool {
	if len(words) == 0 {
		return false
	}
	switch last := words[len(words)-1]; last {
	case "passphrase", "pin", "pat", "bearer", "auth", "authorization", "cookie", "webhook",
		"cred", "creds", "credential", "credentials":
		return true
	case "id": // --access-key-id
		return qualifiedKey(words[:len(words)-1])
	default:
		return strong(last) || qualifiedKey(words)
	}
}

// strong words name a secret even when glued to another, as in PGPASSWORD.
func strong(word string) bool {
	return slices.ContainsFunc([]string{"token", "secret", "password", "passwd", "apikey", "accesskey", "secretkey", "privatekey"},
		func(ending string) bool { return strings.HasSuffix(word, ending) })
}

func qualifiedKey(words []string) bool {
	if len(words) < 2 || words[len(words)-1] != "key" {
		return false
	}
	switch words[len(words)-2] {
	case "api", "access", "private", "secret", "auth", "client", "signing", "encryption", "master", "license", "account",
		"subscription", "consumer", "recovery", "session", "gateway", "service", "hook", "active":
		return true
	}
	return false
}

// describes reports a last word that makes a name about a secret, as in TOKEN_FILE.
func describes(word string) bool {
	switch word {
	case "file", "path", "dir", "name", "id", "type", "mode", "env", "var", "limit", "ttl", "length",
		"count", "header", "endpoint", "enabled", "required", "store", "command", "budget":
		return true
	}
	return false
}

// secretParameter reports a query parameter that is secret in any URL.
func secretParameter(name string) bool {
	switch strings.ReplaceAll(strings.ToLower(name), "-", "_") {
	case "session", "code", "signature", "sig", "x_amz_signature":
		return true
	}
	return Credential(name)
}

// split cuts a name into lower-case words at punctuation and at camel-case humps.
func split(name string) []string {
	var words []string
	for _, field := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		start, afterLower := 0, false
		for i, r := range field {
			if afterLower && unicode.IsUpper(r) {
				words, start = append(words, strings.ToLower(field[start:i])), i
			}
			afterLower = unicode.IsLower(r)
		}
		words = append(words, strings.ToLower(field[start:]))
	}
	return words
}

// WithoutScheme returns the token of "Bearer token" and the like, or else the value itself.
func WithoutScheme(value string) string {
	scheme, token, found := strings.Cut(value, " ")
	if found && slices.Contains([]string{"bearer", "basic", "token", "bot", "apikey", "api-key"}, strings.ToLower(scheme)) {
		return strings.TrimLeft(token, " ")
	}
	return value
}

// random reports text that a machine made up rather than a person: long, with letters and digits.
func random(value string) bool {
	return len(value) >= 12 && strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(value, unicode.IsLetter) &&
		!strings.ContainsAny(value, " $") && !strings.ContainsAny(value[:1], "/.~")
}
