package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A Page is one Markdown file of the manual.
type Page struct {
	// Name is its path from the top of the checkout.
	Name string
	// Prose is its text outside the blocks.
	Prose  string
	Blocks []Block
}

// A Block is a fenced block of code.
type Block struct{ Language, Text string }

// Manual reads the pages at the top of the checkout and in docs.
func Manual(t testing.TB) (pages []Page) {
	fence := regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		paths, err := filepath.Glob(filepath.Join(Root(), pattern))
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			page := Page{Name: filepath.ToSlash(path[len(Root())+1:]), Prose: fence.ReplaceAllString(string(text), "")}
			for _, match := range fence.FindAllStringSubmatch(string(text), -1) {
				page.Blocks = append(page.Blocks, Block{match[1], strings.ReplaceAll(match[2], "\\\n", "")})
			}
			pages = append(pages, page)
		}
	}
	return pages
}
