package cli

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/clawmcp/clawmcp/host/attachment"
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
		saved, err = attachment.Save(outDir, selector, block, data)
	}
	if err != nil {
		return "[" + about + "; not saved]", err
	}
	if a.json {
		fmt.Fprintln(a.errOut, "saved", a.safe(saved))
	}
	return "[" + about + "; saved as " + saved + "]", nil
}
