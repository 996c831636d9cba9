package config

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/clawmcp/clawmcp/sdk/json5"
)

// reference matches ${NAME}, and $${NAME}, which stands for that text itself.
var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$?\$\{[A-Z_][A-Z0-9_]*\}`) })

// An Expansion is a value with its ${VAR} references filled in.
type Expansion struct {
	*json5.Node
	// Used has the variables that were filled in, with their values.
	Used map[string]string
	// Unset names those that are unset or empty, whose references stay as written.
	Unset []string
}

// Expand fills in the references in each string value under node, which may be nil and need not come from this config.
func (c *Config) Expand(node *json5.Node) Expansion {
	var e Expansion
	fill := func(name string) (string, bool) {
		value, ok := c.Lookup(name)
		if !ok {
			e.Unset = append(e.Unset, name)
			return "", false
		}
		if e.Used == nil {
			e.Used = map[string]string{}
		}
		e.Used[name] = value
		return value, true
	}
	var expand func(*json5.Node) *json5.Node
	expand = func(n *json5.Node) *json5.Node {
		if n.Kind == json5.String && strings.Contains(n.Text, "${") {
			return json5.NewString(Substitute(n.Text, fill))
		}
		return n.Map(expand)
	}
	if node != nil {
		e.Node = expand(node)
	}
	slices.Sort(e.Unset)
	e.Unset = slices.Compact(e.Unset)
	return e
}

// Substitute replaces each ${NAME} in text for which lookup has a value, and turns $${NAME} into ${NAME}.
func Substitute(text string, lookup func(name string) (string, bool)) string {
	return reference().ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		if value, ok := lookup(match[len("${") : len(match)-len("}")]); ok {
			return value
		}
		return match
	})
}

// References names the variables that text refers to, in order.
func References(text string) (names []string) {
	Substitute(text, func(name string) (string, bool) {
		names = append(names, name)
		return "", false
	})
	return names
}

// Lookup finds a variable that is not empty: in the process, then in OpenClaw's .env files, then in the config's env block.
func (c *Config) Lookup(name string) (string, bool) {
	value := c.environment(name)
	for _, n := range []*json5.Node{c.Authored("env", name), c.Authored("env", "vars", name)} {
		if isBlank(value) && n.Is(json5.String) && !isBlank(n.Text) && References(n.Text) == nil {
			value = n.Text
		}
	}
	return value, value != ""
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// loadDotenv reads OpenClaw's .env files. The one in the working folder is left out: any cloned repository could redirect a server with it.
func (c *Config) loadDotenv() error {
	paths := []string{filepath.Join(c.Paths.State, ".env")}
	if c.Paths.State == c.Paths.profileState(defaultProfile) {
		paths = append(paths, filepath.Join(c.Paths.Home, ".config", "openclaw", "gateway.env"))
	}
	c.dotenv = map[string]string{}
	for _, path := range slices.Backward(paths) {
		c.stamps.add(path)
		text, err := readFile(path, MaxIncludeSize)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errIrregular) {
			continue // a Python environment is often a folder of this name
		}
		if err == nil {
			err = parseDotenv(path, text, c.dotenv)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
