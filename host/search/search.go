// Package search ranks tool definitions against a plain description of a task.
package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"

	"github.com/clawmcp/clawmcp/sdk/frame"
)

// The usual constants of BM25.
const (
	saturation   = 1.2
	lengthWeight = 0.75
)

// An Index ranks by BM25F: a word counts for more in a tool's name than in its description, and for less in a parameter.
type Index struct {
	names    []string
	postings map[string]map[int]float64 // word → tool → weighted frequency
}

type field struct {
	weight float64
	text   func(frame.Object) string
}

var fields = []field{
	{3, func(tool frame.Object) string { return tool.String("name") }},
	{1.5, func(tool frame.Object) string {
		return cmp.Or(tool.String("title"), tool.Object("annotations").String("title"))
	}},
	{1, func(tool frame.Object) string { return tool.String("description") }},
	{0.3, parameters},
}

func parameters(tool frame.Object) string {
	var text []string
	for name, schema := range tool.Object("inputSchema").Object("properties").All {
		text = append(text, name, frame.ObjectOf(schema).String("description"))
	}
	return strings.Join(text, " ")
}

// New indexes tool definitions.
func New(tools []frame.Object) *Index {
	index := &Index{postings: map[string]map[int]float64{}}
	for _, tool := range tools {
		index.names = append(index.names, tool.String("name"))
	}
	for _, f := range fields {
		texts, total := make([][]string, len(tools)), 0
		for i, tool := range tools {
			texts[i] = words(f.text(tool))
			total += len(texts[i])
		}
		for i, text := range texts {
			length := 1 - lengthWeight + lengthWeight*float64(len(text)*len(tools))/float64(total)
			for _, word := range text {
				if index.postings[word] == nil {
					index.postings[word] = map[int]float64{}
				}
				index.postings[word][i] += f.weight / length
			}
		}
	}
	return index
}

// Find gives the positions of the best tools, best first.
func (index *Index) Find(query string, limit int) []int {
	scores := make([]float64, len(index.names))
	for _, word := range words(query) {
		holders := index.postings[word]
		rarity := math.Log(1 + (float64(len(scores)-len(holders))+0.5)/(float64(len(holders))+0.5))
		for i, frequency := range holders {
			scores[i] += rarity * frequency / (frequency + saturation)
		}
	}
	var found []int
	for i, name := range index.names {
		if name == query {
			scores[i] = math.Inf(1)
		}
		if scores[i] > 0 {
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return found[:min(len(found), limit)]
}

// words splits text at punctuation and at camelCase humps, and gives the stems of the words that mean something.
func words(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	var stems []string
	for word := range strings.FieldsFuncSeq(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if !english.IsStopWord(word) {
			stems = append(stems, english.Stem(word, true))
		}
	}
	return stems
}
