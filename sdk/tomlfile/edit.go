package tomlfile

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/clawmcp/clawmcp/sdk/json5"
)

// A splice puts text in the place of a span.
type splice struct {
	span
	text string
}

func (d *document) put(where span, text string) { d.splices = append(d.splices, splice{where, text}) }

// remove deletes an entry, with the comments between its lines.
func (d *document) remove(name string) {
	end := 0
	for _, s := range d.entries[name] {
		if s.joined {
			s.lines.start = end
		}
		d.cut(s)
		end = s.lines.end
	}
	delete(d.entries, name)
}

// cut deletes a statement, and with a header the blank line above it.
func (d *document) cut(s statement) {
	if s.header && !s.joined && bytes.HasSuffix(d.text[:s.lines.start], []byte("\n"+d.newline)) {
		s.lines.start -= len(d.newline)
	}
	d.put(s.lines, "")
}

// set turns an entry whose value is old, or nil, into want.
func (d *document) set(name string, old, want *json5.Node) {
	header := slices.IndexFunc(d.entries[name], func(s statement) bool { return s.header && len(s.path) == 0 })
	switch {
	case old.Equal(want):
	case header >= 0 && old.Is(json5.Object):
		d.update(d.entries[name], d.entries[name][header], old, want)
	case d.inlineAt > 0:
		d.remove(name)
		d.members = append(d.members, pair(json5.Member{Key: name, Value: want}))
	default:
		d.remove(name)
		d.tables = append(d.tables, "["+key(d.section)+"."+key(name)+"]"+d.newline+d.lines(want.Members))
	}
}

// update rewrites only the keys that differ, so that comments stay.
func (d *document) update(statements []statement, header statement, old, want *json5.Node) {
	end, present := header.lines.end, map[string]bool{}
	for _, s := range statements {
		if len(s.path) == 0 {
			continue
		}
		if s.direct {
			end = s.lines.end
		}
		name := s.path[0]
		switch value := want.Get(name); {
		case old.Get(name).Equal(value):
			present[name] = true
		case value != nil && s.direct && len(s.path) == 1:
			present[name] = true
			d.put(s.text, pair(json5.Member{Key: name, Value: value}))
		default:
			d.cut(s)
		}
	}
	missing := slices.DeleteFunc(slices.Clone(want.Members), func(m json5.Member) bool { return present[m.Key] })
	d.put(span{end, end}, d.lines(missing))
}

func (d *document) lines(members []json5.Member) string {
	var text strings.Builder
	for _, member := range members {
		text.WriteString(pair(member) + d.newline)
	}
	return text.String()
}

// joinMembers puts the new members of an inline section first, and leaves a comma only between members.
func (d *document) joinMembers() {
	text := strings.Join(d.members, ", ")
	var last statement
	for _, statements := range d.entries {
		if s := statements[len(statements)-1]; s.text.end > last.text.end {
			last = s
		}
	}
	at := d.inlineAt
	if last.text.end > 0 && text != "" {
		text, at = text+", ", len(d.text)-len(bytes.TrimLeft(d.text[at:], " ")) // cutting a member takes the blanks after it
	}
	d.put(span{at, at}, text)
	// A comma after a comment stays with it: TOML that allows the comment allows a last comma too.
	commented := bytes.Contains(d.text[last.text.end:last.lines.end], []byte("#"))
	if !commented && slices.ContainsFunc(d.splices, func(s splice) bool { return s.start == last.lines.end }) {
		d.put(span{last.text.end, last.lines.end}, "")
	}
}

// bytes is the text with the edits made.
func (d *document) bytes() []byte {
	if d.inlineAt > 0 {
		d.joinMembers()
	}
	slices.SortStableFunc(d.splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out []byte
	at := 0
	for _, s := range d.splices {
		out = append(append(out, d.text[at:s.start]...), s.text...)
		at = s.end
	}
	out = append(out, d.text[at:]...)
	for _, table := range d.tables {
		if len(out) > 0 {
			out = append(out, d.newline...)
		}
		out = append(out, table...)
	}
	if d.unended {
		out = bytes.TrimSuffix(out, []byte(d.newline))
	}
	return out
}
