package registry

import (
	"strings"
	"unicode/utf16"
)

// MaxPrefix is the length of the longest server prefix in a tool's name.
const MaxPrefix = 30

// Prefix is a server's name as OpenClaw spells it in tool names and credential keys.
func Prefix(server string) string {
	prefix := SafeName(server, "mcp")
	return prefix[:min(len(prefix), MaxPrefix)]
}

// SafeName keeps name within [A-Za-z0-9_-], and puts lead before it unless it starts with a letter.
func SafeName(name, lead string) string {
	safe := make([]byte, 0, 64)
	for _, unit := range utf16.Encode([]rune(strings.TrimSpace(name))) {
		if !isLetter(unit) && unit != '_' && (unit < '0' || unit > '9') {
			unit = '-'
		}
		safe = append(safe, byte(unit))
	}
	switch {
	case len(safe) == 0:
		return lead
	case !isLetter(uint16(safe[0])):
		return lead + "-" + string(safe)
	}
	return string(safe)
}

func isLetter(c uint16) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
