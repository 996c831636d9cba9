package ui

import (
	"errors"
	"fmt"
	"strings"

	"github.com/clawmcp/clawmcp/host/registry"
	"github.com/clawmcp/clawmcp/sdk/json5"
)

// maxProblems bounds the problems shown at once.
const maxProblems = 50

// A problem is a fault in the editor's text. Its line counts from 1, and is 0 if it has none.
type problem struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// A textError is an error with the places in the editor's text that it is about.
type textError struct {
	error
	problems []problem
}

func (e *textError) Unwrap() error { return e.error }

// parseSection reads the editor's text.
func parseSection(text string) (*json5.Node, error) { return json5.ParseDistinct([]byte(text)) }

// locate finds the lines that an error is about. typed is nil if the text did not parse.
func (s *Server) locate(text string, typed *json5.Node, err error) *textError {
	located := &textError{error: err}
	add := func(line int, message string) {
		located.problems = append(located.problems, problem{line, s.safe(message)})
	}
	if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok && typed == nil {
		add(syntax.Line, syntax.Reason)
	} else if invalid, ok := errors.AsType[*registry.InvalidError](err); ok && typed != nil {
		for _, issue := range invalid.Issues[:min(len(invalid.Issues), maxProblems)] {
			add(lineAt(text, nodeAt(typed, issue.Path).Start), issue.String())
		}
	} else {
		line := 0
		for _, name := range json5.Keys(typed.Get("servers")) {
			if strings.HasPrefix(err.Error(), fmt.Sprintf("server %q", name)) {
				line = lineAt(text, typed.Get("servers", name).Start)
			}
		}
		add(line, err.Error())
	}
	return located
}

// nodeAt follows a key such as mcp.servers.docs.args.0 as far as it leads.
func nodeAt(section *json5.Node, key string) *json5.Node {
	path, _ := registry.ParseKey(key) // one that cannot be read stands for the whole section
	for registry.Get(section, path) == nil {
		path = path[:len(path)-1]
	}
	return registry.Get(section, path)
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
