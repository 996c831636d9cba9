package sources

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawmcp/clawmcp/sdk/json5"
	"github.com/clawmcp/clawmcp/sdk/tomlfile"
)

// MaxFileSize bounds a client's file. Claude Code's also holds its history, and can grow to megabytes.
const MaxFileSize = 32 << 20

// ReadFile reads a client's file, up to [MaxFileSize].
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if len(text) > MaxFileSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxFileSize>>20)
	}
	return text, err
}

// A File is one place where a client keeps servers.
type File struct {
	// Source is nil for a file that the user named, until Read has recognised it.
	Source *Source
	Path   string
	// Notes, after Read, tell of servers in the file that were not read.
	Notes []string

	dir     string // the project's folder
	project bool   // the file belongs to that project
}

// Given is the file at path, which a user in the folder dir has named.
func Given(dir, path string) *File {
	path = absolute(dir, path)
	for _, source := range All() {
		for _, file := range source.Files(dir) {
			if file.Path == path {
				return file
			}
		}
	}
	for _, source := range All() {
		if folder, ok := strings.CutSuffix(path, filepath.FromSlash("/"+source.project)); ok && source.project != "" {
			return &File{Source: source, Path: path, dir: folder, project: true}
		}
	}
	return &File{Path: path, dir: dir}
}

// Read converts the file's servers, strongest first.
func (f *File) Read(ctx context.Context) ([]Server, error) {
	text, err := ReadFile(f.Path)
	if err != nil {
		return nil, err
	}
	root, err := parse(ctx, f.Path, text)
	if err != nil {
		return nil, err
	}
	if f.Source == nil {
		if f.Source = recognise(f.Path, root); f.Source == nil {
			return nil, errors.New("it has no mcpServers, servers or mcp_servers at its top level")
		}
	}
	section := root.Get(f.Source.section)
	if section != nil && !section.Is(json5.Object) {
		return nil, fmt.Errorf("%s is %s, not an object", f.Source.section, section.Kind)
	}
	off := func(string) bool { return false }
	if f.Source.switchedOff != nil {
		off = f.Source.switchedOff(f, root)
	}
	local := File{Source: f.Source, Path: f.Path, dir: f.dir, project: true}
	return append(local.convert(f.claudeProject(root), off), f.convert(section, off)...), nil
}

func (f *File) convert(section *json5.Node, off func(name string) bool) (servers []Server) {
	for _, member := range members(section) {
		servers = append(servers, convert(f, member, off(member.Key)))
	}
	return servers
}

// claudeProject returns the servers that Claude Code keeps for the user's folder, and notes the other folders that have some.
func (f *File) claudeProject(root *json5.Node) *json5.Node {
	if f.Source.Name != "claude" {
		return nil
	}
	here := filepath.ToSlash(f.dir)
	for _, project := range members(root.Get("projects")) {
		if project.Key != here && len(members(project.Value.Get("mcpServers"))) > 0 {
			f.Notes = append(f.Notes, fmt.Sprintf("the project %s has servers of its own; run `clawmcp import claude` there to take them", project.Key))
		}
	}
	return root.Get("projects", here, "mcpServers")
}

// parse reads JSON, with comments or without, or Codex's TOML.
func parse(ctx context.Context, path string, text []byte) (*json5.Node, error) {
	start := bytes.TrimLeft(text, " \t\r\n\uFEFF")
	extension := strings.ToLower(filepath.Ext(path))
	if len(start) > 0 && extension != ".toml" && (strings.HasPrefix(extension, ".json") || start[0] == '{' || start[0] == '/') {
		root, err := json5.Parse(text)
		if err == nil && !root.Is(json5.Object) {
			err = fmt.Errorf("the file holds %s, not an object", root.Kind)
		}
		return root, err
	}
	entries, err := tomlfile.File{Section: "mcp_servers"}.Read(ctx, text)
	if err != nil || len(entries) == 0 {
		return json5.NewObject(), err
	}
	servers := make([]json5.Member, len(entries))
	for i, entry := range entries {
		servers[i].Key = entry.Name
		if servers[i].Value, err = json5.Parse(entry.JSON); err != nil {
			return nil, err
		}
	}
	return json5.NewObject(json5.Member{Key: "mcp_servers", Value: json5.NewObject(servers...)}), nil
}

// recognise tells a file's client from its name and shape.
func recognise(path string, root *json5.Node) *Source {
	uses := func(keys ...string) bool {
		return slices.ContainsFunc(members(root.Get("mcpServers")), func(server json5.Member) bool {
			return slices.ContainsFunc(keys, func(key string) bool { return server.Value.Get(key) != nil })
		})
	}
	switch name := filepath.Base(path); {
	case root.Get("mcp_servers") != nil:
		return Named("codex")
	case root.Get("mcpServers") == nil && root.Get("servers") != nil:
		return Named("vscode")
	case root.Get("mcpServers") == nil:
		return nil
	case name == "claude_desktop_config.json":
		return Named("claude-desktop")
	case strings.HasPrefix(name, "mcporter.") || root.Get("imports") != nil || uses("baseUrl", "base_url", "bearerToken", "bearerTokenEnv", "allowedTools", "blockedTools"):
		return Named("mcporter")
	}
	return &Source{section: "mcpServers", syntax: syntax{braces: true, editor: true, unsure: true}, convert: fromAny}
}

func members(n *json5.Node) []json5.Member {
	if n == nil {
		return nil
	}
	return n.Members
}
