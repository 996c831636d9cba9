package clients

import (
	"context"

	"github.com/clawmcp/clawmcp/host/registry"
	"github.com/clawmcp/clawmcp/sdk"
	"github.com/clawmcp/clawmcp/sdk/json5"
)

// An Export is the registry in one client's format. Unlike a synced file, it may hold literal secrets.
type Export struct {
	// Text is a whole file of the client's; JSON is the same as a JSON object, whatever that file's format.
	Text   []byte
	JSON   *json5.Node
	Report Report
}

// Export projects the registry for a runtime.
func (p Projectors) Export(ctx context.Context, reg *registry.Registry, name string, options Options) (*Export, error) {
	r, err := p.open(ctx, name)
	if err != nil {
		return nil, err
	}
	items, err := (&projection{runtime: r, Options: options, registry: reg}).items(ctx)
	if err != nil {
		return nil, err
	}
	export := &Export{Report: Report{Client: name, Title: r.Title}}
	var members []json5.Member
	var changes []sdk.Entry
	for _, it := range items {
		if it.entry != nil {
			it.Action = Added
			members = append(members, json5.Member{Key: it.Name, Value: it.entry})
			changes = append(changes, sdk.Entry{Name: it.Name, JSON: it.entry.JSON()})
		}
		export.Report.Outcomes = append(export.Report.Outcomes, it.Outcome)
	}
	export.JSON = json5.NewObject(json5.Member{Key: r.Section, Value: json5.NewObject(members...)})
	export.Text, err = r.edit(ctx, nil, nil, changes)
	return export, err
}
