package clients

import (
	"context"

	"github.com/aymanbagabas/go-udiff"

	"github.com/clawmcp/clawmcp/host/registry"
	"github.com/clawmcp/clawmcp/sdk"
	"github.com/clawmcp/clawmcp/sdk/json5"
)

// diff shows the entries that a plan changes, before and after, in the client's format.
// It is not a diff of the file, whose other lines may hold the client's own tokens.
func (r *runtime) diff(ctx context.Context, path string, p *plan) (string, error) {
	var sides [2][]sdk.Entry
	for _, change := range p.changes {
		for side, entry := range []*json5.Node{p.current[change.Name], parsed(change.JSON)} {
			if entry != nil {
				sides[side] = append(sides[side], sdk.Entry{Name: change.Name, JSON: masked(entry).JSON()})
			}
		}
	}
	var texts [2][]byte
	for side, entries := range sides {
		if len(entries) == 0 {
			continue
		}
		var err error
		if texts[side], err = r.Edit(ctx, nil, entries); err != nil {
			return "", err
		}
	}
	return udiff.Unified(path+" (entries that change)", path+" (after sync)", string(texts[0]), string(texts[1])), nil
}

// masked hides a client's secrets as the registry hides its own, whatever the client calls its keys.
func masked(entry *json5.Node) *json5.Node {
	if !entry.Is(json5.Object) {
		return json5.NewObject()
	}
	members := make([]json5.Member, len(entry.Members))
	for i, m := range entry.Members {
		key := m.Key
		if alias, ok := map[string]string{"http_headers": "headers", "httpUrl": "url", "serverUrl": "url"}[key]; ok {
			key = alias
		}
		members[i] = m
		if key != "env_vars" && key != "env_http_headers" && key != "bearer_token_env_var" { // these only name variables
			members[i].Value = registry.Mask(json5.NewObject(json5.Member{Key: key, Value: m.Value})).Get(key)
		}
	}
	return json5.NewObject(members...)
}
