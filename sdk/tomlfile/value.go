package tomlfile

import (
	"strings"

	"github.com/clawmcp/clawmcp/sdk/json5"
)

// pair writes `key = value` on one line.
func pair(m json5.Member) string { return key(m.Key) + " = " + value(m.Value) }

func key(name string) string {
	const bare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	if name != "" && strings.Trim(name, bare) == "" {
		return name
	}
	return value(json5.NewString(name))
}

func value(n *json5.Node) string {
	var parts []string
	for _, item := range n.Items {
		parts = append(parts, value(item))
	}
	for _, member := range n.Members {
		parts = append(parts, pair(member))
	}
	switch {
	case len(n.Items) > 0:
		return "[" + strings.Join(parts, ", ") + "]"
	case len(n.Members) > 0:
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	// TOML spells the rest as JSON does, except that DEL needs an escape.
	return strings.ReplaceAll(string(n.JSON()), "\x7f", `\u007f`)
}
