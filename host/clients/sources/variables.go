package sources

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/clawmcp/clawmcp/sdk"
)

// A syntax is the set of variable forms that a client expands.
type syntax struct {
	braces bool // ${NAME} and ${NAME:-default}
	bare   bool // $NAME, and \$ for a plain $ in env and headers
	editor bool // ${env:NAME}, ${input:ID}, ${workspaceFolder} and their like
	whole  bool // a whole value $env:NAME
	unsure bool // the client is unknown, so $NAME may or may not be a variable
}

var (
	dollar  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\\$|\$\{[^${}]+\}|\$[A-Za-z_]\w*`) })
	word    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_]\w*$`) })
	nonWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\W`) })
)

// respell rewrites the value of key, so that the registry expands what the client did and nothing else.
// Its notes quote no text that could be part of a secret.
func (r *reader) respell(key, value string) string {
	if !strings.Contains(value, "$") {
		return value
	}
	if name, ok := strings.CutPrefix(value, "$env:"); ok && r.file.Source.syntax.whole {
		return r.reference(key, name)
	}
	var out, literal strings.Builder
	at := 0
	for _, match := range dollar().FindAllStringIndex(value, -1) {
		text, name := r.meaning(key, value[match[0]:match[1]])
		literal.WriteString(value[at:match[0]] + text)
		if at = match[1]; name == "" {
			continue
		}
		if strings.HasSuffix(literal.String(), "$") {
			r.fail(fmt.Errorf("%s has a $ just before a variable, which the registry cannot spell", key))
		}
		out.WriteString(sdk.EscapeVariables(literal.String()) + r.reference(key, name))
		literal.Reset()
	}
	return out.String() + sdk.EscapeVariables(literal.String()+value[at:])
}

// meaning returns the text, or else the variable, that the client reads a form as.
func (r *reader) meaning(key, form string) (text, name string) {
	syntax := r.file.Source.syntax
	switch {
	case form == `\$`:
		if syntax.bare && (strings.HasPrefix(key, "env.") || strings.HasPrefix(key, "headers.")) {
			return "$", ""
		}
	case form[1] == '{':
		if syntax.braces {
			return r.braced(key, form)
		}
	case syntax.bare && form == strings.ToUpper(form):
		return "", form[1:]
	case syntax.bare || syntax.unsure && form == strings.ToUpper(form):
		r.notef("%s holds a $, which was kept as plain text; a variable is written ${NAME}", key)
	}
	return form, ""
}

func (r *reader) braced(key, form string) (text, name string) {
	inner := form[len("${") : len(form)-len("}")]
	editor := r.file.Source.syntax.editor
	if text, ok := r.place(key, inner); ok && (editor || inner == "CLAUDE_PROJECT_DIR") {
		return text, ""
	}
	if name, ok := strings.CutPrefix(inner, "env:"); ok && editor {
		return "", name
	}
	if id, ok := strings.CutPrefix(inner, "input:"); ok && editor {
		name = variableName(id)
		r.notef("%s was asked for at a prompt; it now reads the variable %s, so set that", key, name)
		return "", name
	}
	name, fallback, hasFallback := strings.Cut(inner, ":-")
	switch {
	case !word().MatchString(name):
		r.notef("%s holds a ${…} that the registry does not know, which was kept as plain text", key)
		return form, ""
	case hasFallback && os.Getenv(name) == "":
		r.notef("%s took its default, since %s is not set and the registry has no defaults", key, name)
		return fallback, ""
	case hasFallback:
		r.notef("%s lost its default for %s, since the registry has no defaults", key, name)
	}
	return "", name
}

// place resolves the variables that stand for a folder or a separator.
func (r *reader) place(key, variable string) (string, bool) {
	switch variable {
	case "userHome":
		home, err := os.UserHomeDir()
		return home, err == nil
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	case "workspaceFolder", "workspaceFolderBasename", "CLAUDE_PROJECT_DIR":
		if !r.file.project {
			r.notef("%s followed the open project; it is now fixed to %s", key, r.file.dir)
		}
		if variable == "workspaceFolderBasename" {
			return filepath.Base(r.file.dir), true
		}
		return r.file.dir, true
	}
	return "", false
}

// reference spells a variable for the registry, which knows only names in capitals.
func (r *reader) reference(key, name string) string {
	spelt := variableName(name)
	if spelt != name {
		r.notef("%s read the variable %s; the registry knows only capitals, so set %s", key, name, spelt)
	}
	return "${" + spelt + "}"
}

func variableName(text string) string {
	name := strings.ToUpper(nonWord().ReplaceAllString(text, "_"))
	if !word().MatchString(name) {
		return "_" + name
	}
	return name
}
