package registry

import (
	"slices"
	"strings"
)

// A Filter chooses a server's tools by their own names.
type Filter struct {
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
}

// Allows reports whether a tool may be listed and called. Exclude wins.
func (f Filter) Allows(tool string) bool {
	tool = strings.TrimSpace(tool) // as its name is when it is shown
	return !MatchAny(f.Exclude, tool) && (len(f.Include) == 0 || MatchAny(f.Include, tool))
}

// sorted returns the filter with its lists in order and without repeats.
func (f Filter) sorted() Filter {
	return Filter{slices.Compact(Sort(slices.Clone(f.Include))), slices.Compact(Sort(slices.Clone(f.Exclude)))}
}

// MatchAny reports whether name matches one of the patterns.
func MatchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, name) })
}

// Match reports whether all of name matches pattern, in which * is any run of
// characters. path.Match will not do: it stops at a slash and reads [ as syntax.
func Match(pattern, name string) bool {
	head, pattern, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, head)
	if !ok || !wild {
		return ok && name == ""
	}
	for {
		part, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(name, part)
		}
		if _, name, ok = strings.Cut(name, part); !ok {
			return false
		}
		pattern = rest
	}
}
