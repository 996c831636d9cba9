package catalog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/clawmcp/clawmcp/host/registry"
)

const separator = "__"

// The bounds of a limit on the length of tool names. Every client takes MaxName.
const (
	MaxName = 64
	MinName = registry.MaxPrefix + len(separator) + 8
)

// names is the set of names given out, ignoring case.
type names map[string]int

// claim cuts name to limit and, if that is taken, numbers it from -2 up.
func (n names) claim(name string, limit int) string {
	name = name[:min(len(name), limit)]
	base := strings.ToLower(name)
	for claimed := name; ; {
		if key := strings.ToLower(claimed); n[key] == 0 {
			n[key] = 1
			return claimed
		}
		n[base]++
		suffix := "-" + strconv.Itoa(n[base])
		claimed = name[:min(len(name), limit-len(suffix))] + suffix
	}
}

// fullNames maps a server's own names to prefix__name. The result does not depend on
// their order or on a filter, and a name that needs no cleaning is never the one numbered.
// The extra names come after all others in a clash.
func (e *entry) fullNames(own, extra []string, limit int) (full map[string]string, extraFull []string) {
	spell := func(name string) string {
		part := registry.SafeName(name, "tool")
		// Server "a" with tool "b__c" must not shadow server "a__b" with tool "c".
		if !e.Bare && e.lineup.owner(e.Prefix+separator+part) != e {
			part = strings.ReplaceAll(part, separator, "-")
		}
		return e.Prefix + separator + part
	}
	full, taken := make(map[string]string, len(own)), make(names, len(own)+len(extra))
	own = slices.Sorted(slices.Values(own))
	for _, exact := range []bool{true, false} {
		for _, name := range own {
			if spelt := spell(name); exact == (spelt == e.Prefix+separator+name && len(spelt) <= limit) {
				full[name] = taken.claim(spelt, limit)
			}
		}
	}
	for _, name := range extra {
		extraFull = append(extraFull, taken.claim(spell(name), limit))
	}
	return full, extraFull
}
