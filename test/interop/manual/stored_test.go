//go:build interop && linux

package manual

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

// checkStored holds the files that a page's examples left to the security page's table of them.
func (r *reader) checkStored() {
	page, err := os.ReadFile(filepath.Join(harness.Root(), "docs", "security.md"))
	require.NoError(r.t, err)
	rows := regexp.MustCompile("(?m)^\\| `(.*?)` \\| [^|]* \\| (0\\d00) \\|").FindAllStringSubmatch(string(page), -1)
	listed := func(name string) (mode string) {
		for _, row := range rows {
			for pattern := range strings.SplitSeq(row[1], "`, `") {
				if matches, _ := path.Match(pattern, name); matches {
					return row[2]
				}
			}
		}
		return "not listed"
	}
	_ = fs.WalkDir(os.DirFS(r.Path(".openclaw/clawmcp")), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err // some pages store nothing
		}
		info, err := entry.Info()
		require.NoError(r.t, err)
		want := "0700"
		if !entry.IsDir() {
			want = listed(name)
		}
		assert.Equal(r.t, want, fmt.Sprintf("%#o", info.Mode().Perm()), "%s in docs/security.md", name)
		return nil
	})
}
