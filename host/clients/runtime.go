// Package clients keeps other MCP clients in step with the registry: export, sync and import.
//
// A projection plugin spells entries and edits text. Everything that could
// lose or leak something is decided here, the same way for every client.
package clients

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/clawmcp/clawmcp/host/clients/sources"
	"github.com/clawmcp/clawmcp/sdk"
	"github.com/clawmcp/clawmcp/sdk/json5"
)

// Projectors starts the projection plugin of a runtime.
type Projectors func(ctx context.Context, runtime string) (sdk.Projector, error)

// A runtime is a client, as its plugin describes it.
type runtime struct {
	name string
	sdk.Client
	sdk.Projector
	spoils, withholds *regexp.Regexp // nil where the client has none
}

func (p Projectors) open(ctx context.Context, name string) (*runtime, error) {
	projector, err := p(ctx, name)
	if err != nil {
		return nil, err
	}
	client, err := projector.Describe(ctx)
	if err != nil {
		return nil, err
	}
	r := &runtime{name: name, Client: client, Projector: projector}
	if client.Title == "" || client.Section == "" || len(client.Files) == 0 {
		return nil, r.faultf("gives no title, section or file for its client")
	}
	if r.spoils, err = r.compile(client.Spoils); err == nil {
		r.withholds, err = r.compile(client.Withholds)
	}
	return r, err
}

func (r *runtime) compile(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, r.faultf("gives a bad pattern (%v)", err)
	}
	return compiled, nil
}

// installed reports whether there is a sign of the client, whose file would be at path.
func (r *runtime) installed(path string) bool {
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	home, _ := os.UserHomeDir()
	if exists(path) || filepath.Dir(path) != home && exists(filepath.Dir(path)) {
		return true
	}
	_, err := exec.LookPath(r.Program)
	return err == nil
}

// entries are the servers in a client's file, by name.
type entries map[string]*json5.Node

func (r *runtime) read(ctx context.Context, text []byte) (entries, error) {
	list, err := r.Read(ctx, text)
	if err != nil {
		return nil, err
	}
	found := make(entries, len(list))
	for _, entry := range list {
		if found[entry.Name], err = json5.Parse(entry.JSON); err != nil {
			return nil, r.faultf("read the entry %q as something other than JSON", entry.Name)
		}
	}
	return found, nil
}

// edit makes changes to text, which holds the entries before. The file is the user's, so the plugin's work is read back.
func (r *runtime) edit(ctx context.Context, text []byte, before entries, changes []sdk.Entry) ([]byte, error) {
	text, err := r.Edit(ctx, text, changes)
	if err != nil {
		return nil, err
	}
	after, err := r.read(ctx, text)
	if err != nil {
		return nil, r.faultf("cannot read its own edit (%v)", err)
	}
	want := entries{}
	for name := range after {
		want[name] = nil // unless it was there or is asked for
	}
	maps.Copy(want, before)
	for _, change := range changes {
		want[change.Name] = parsed(change.JSON) // nil for a deletion
	}
	for name, entry := range want {
		if !entry.Equal(after[name]) {
			return nil, r.faultf("made a wrong edit to the entry %q", name)
		}
	}
	return text, nil
}

func (r *runtime) faultf(format string, args ...any) error {
	return fmt.Errorf("the projection plugin %q %s; report that to its author", r.name, fmt.Sprintf(format, args...))
}

// readIfAny reads a client's file, and returns nil if there is none.
func readIfAny(path string) ([]byte, error) {
	text, err := sources.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return text, err
}
