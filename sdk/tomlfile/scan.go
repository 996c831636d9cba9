package tomlfile

import (
	"bytes"
	"slices"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A span is a range of the text.
type span struct{ start, end int }

// A statement is a table header, or a key and its value, that belongs to an entry.
type statement struct {
	path   []string // the whole key, less the section and the entry's name
	header bool
	direct bool // it stands right under the entry's own header
	joined bool // only comments and blank lines part it from the entry's previous statement
	text   span // a key and its value
	lines  span // with its indent, its comment and its line break
}

// A document is a valid text, the places of its entries, and the edits made so far.
type document struct {
	text    []byte
	section string
	newline string
	unended bool // the last line had no break, and was lent one
	entries map[string][]statement
	// inlineAt is the offset just inside the brace of a section written as `section = {…}`, or 0.
	inlineAt int
	splices  []splice
	// New entries are tables, or members if the section is inline.
	tables, members []string
}

func scan(text []byte, section string) *document {
	d := &document{section: section, newline: "\n", entries: map[string][]statement{}}
	if line, _, _ := bytes.Cut(text, []byte("\n")); bytes.HasSuffix(line, []byte("\r")) {
		d.newline = "\r\n"
	}
	if d.unended = len(text) > 0 && text[len(text)-1] != '\n'; d.unended {
		text = slices.Concat(text, []byte(d.newline))
	}
	d.text = text

	var parser unstable.Parser
	var table, previous []string
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		path, where := keyOf(node)
		s := statement{header: node.Kind != unstable.KeyValue}
		if s.header {
			table = path
		} else {
			where, s.direct, path = spanOf(node.Raw), len(table) == 2, slices.Concat(table, path)
		}
		switch {
		case path[0] != section:
		case len(path) > 1:
			s.path, s.text, s.lines = path[2:], where, d.linesOf(where)
			s.joined = len(previous) > 1 && slices.Equal(previous[:2], path[:2])
			d.entries[path[1]] = append(d.entries[path[1]], s)
		case !s.header:
			d.scanInline(node)
		}
		previous = path
	}
	return d
}

// scanInline records the members of `section = {…}`, each with the comma and the blanks after it.
func (d *document) scanInline(section *unstable.Node) {
	_, key := keyOf(section)
	d.inlineAt = key.end + bytes.IndexByte(d.text[key.end:], '{') + 1
	for members := section.Value().Children(); members.Next(); {
		path, _ := keyOf(members.Node())
		text := spanOf(members.Node().Raw)
		where := text
		if rest, comma := bytes.CutPrefix(skipComments(d.text[where.end:]), []byte(",")); comma {
			where.end = len(d.text) - len(bytes.TrimLeft(rest, " "))
		}
		d.entries[path[0]] = append(d.entries[path[0]], statement{path: path[1:], text: text, lines: where})
	}
}

// skipComments passes over blanks, line breaks and comments.
func skipComments(text []byte) []byte {
	for {
		if text = bytes.TrimLeft(text, " \t\r\n"); !bytes.HasPrefix(text, []byte("#")) {
			return text
		}
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
}

func keyOf(node *unstable.Node) (path []string, where span) {
	for parts := node.Key(); parts.Next(); {
		part := spanOf(parts.Node().Raw)
		if path = append(path, string(parts.Node().Data)); len(path) == 1 {
			where.start = part.start
		}
		where.end = part.end
	}
	return path, where
}

func spanOf(r unstable.Range) span { return span{int(r.Offset), int(r.Offset + r.Length)} }

func (d *document) linesOf(s span) span {
	return span{bytes.LastIndexByte(d.text[:s.start], '\n') + 1, s.end + bytes.IndexByte(d.text[s.end:], '\n') + 1}
}
