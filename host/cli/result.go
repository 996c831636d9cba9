package cli

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/clawmcp/clawmcp/host/registry"
	"github.com/clawmcp/clawmcp/host/term"
	"github.com/clawmcp/clawmcp/sdk/frame"
)

// printResult prints a tool's result, and fails if the tool says that it did.
func (a *app) printResult(selector string, result frame.Object, outDir string) error {
	var unsaved error
	texts := 0
	for _, block := range frame.Items(result.Get("content")) {
		text, err := a.describeBlock(selector, block, outDir)
		if unsaved = errors.Join(unsaved, err); block.String("type") == "text" {
			texts++
		}
		if !a.json {
			fmt.Fprintln(a.out, a.redactor.Known(term.Clean(strings.TrimSuffix(text, "\n"))))
		}
	}
	var err error
	if a.json {
		frame.OneLine(result.Raw())
		_, err = io.WriteString(a.out, escapeControls(string(result.Raw()))+"\n")
	} else if structured := result.Get("structuredContent"); structured != nil && texts == 0 {
		err = a.printJSON(jsontext.Value(frame.MapStrings(structured, a.redactor.Known)))
	}
	switch {
	case err != nil:
		return err
	case unsaved != nil:
		a.errorf("--out: %s", unsaved)
	case result.Bool("isError"):
		a.errorf("%s reported an error", selector)
	default:
		return nil
	}
	return errReported
}

// describeBlock is a content block as text. One that is a file is saved in outDir, if that is set.
func (a *app) describeBlock(selector string, block frame.Object, outDir string) (string, error) {
	kind := block.String("type")
	if kind == "resource" {
		block = block.Object("resource")
	}
	encoded := cmp.Or(block.String("data"), block.String("blob"))
	switch {
	case kind == "resource_link":
		return fmt.Sprintf("[link: %s]", block.String("uri")), nil
	case kind == "text" || block.Has("text") && outDir == "":
		return block.String("text"), nil
	case encoded == "" && !block.Has("text"):
		return string(block.Raw()), nil
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if encoded == "" {
		data = []byte(block.String("text"))
	}
	about := fmt.Sprintf("%s: %s, %s", kind, cmp.Or(block.String("mimeType"), "no type"), count(len(data), "byte"))
	if outDir == "" {
		return "[" + about + "; --out DIR saves it]", nil
	}
	var saved string
	if err == nil {
		saved, err = saveNew(outDir, fileName(selector, block), data)
	}
	if err != nil {
		return "[" + about + "; not saved]", err
	}
	if a.json {
		fmt.Fprintln(a.errOut, "saved", a.safe(saved))
	}
	return "[" + about + "; saved as " + saved + "]", nil
}

// fileName is made of safe characters alone, so a server cannot choose where its file goes.
func fileName(selector string, block frame.Object) string {
	stem, extension := selector, ""
	if uri := block.String("uri"); uri != "" {
		extension = path.Ext(uri)
		stem = strings.TrimSuffix(path.Base(uri), extension)
	}
	if known, _ := mime.ExtensionsByType(block.String("mimeType")); len(known) > 0 && !slices.Contains(known, extension) {
		_, subtype, _ := strings.Cut(block.String("mimeType"), "/")
		if extension = cmp.Or(map[string]string{"plain": ".txt", "mpeg": ".mp3"}[subtype], "."+subtype); !slices.Contains(known, extension) {
			extension = known[0]
		}
	}
	stem, extension = registry.SafeName(stem, "file"), registry.SafeName(strings.TrimPrefix(extension, "."), "bin")
	return stem[:min(len(stem), 100)] + "." + extension[:min(len(extension), 16)]
}

// saveNew never overwrites: it numbers a name that is taken.
func saveNew(dir, name string, data []byte) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	stem, extension, _ := strings.Cut(name, ".")
	for n := 2; ; n++ {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			name = fmt.Sprintf("%s-%d.%s", stem, n, extension)
			continue
		}
		if err != nil {
			return "", err
		}
		_, err = file.Write(data)
		return file.Name(), errors.Join(err, file.Close())
	}
}
