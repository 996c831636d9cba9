package clients

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/clawmcp/clawmcp/sdk"
	"github.com/clawmcp/clawmcp/sdk/json5"
)

// A plan brings a file's entries to what the registry wants, and touches only those that are sync's own.
type plan struct {
	current entries
	// imported has the user's entries that are still as they were imported, as a server that the registry still has.
	imported map[string]origin
	adopt    bool
	// wrote and adopted start as the record has them, and end as it should.
	wrote, adopted map[string]jsontext.Value

	changes  []sdk.Entry
	outcomes []Outcome
}

func newPlan(current entries, rec *record, adopt bool, exists func(server string) bool) *plan {
	p := &plan{
		current: current, adopt: adopt, imported: map[string]origin{},
		wrote: map[string]jsontext.Value{}, adopted: map[string]jsontext.Value{},
	}
	if rec.Sync != nil {
		maps.Copy(p.wrote, rec.Sync.Wrote)
		maps.Copy(p.adopted, rec.Sync.Adopted)
	}
	for name, from := range rec.Imported {
		if entry := current[name]; entry != nil && p.wrote[name] == nil && exists(from.Server) && digestOf(entry) == from.Digest {
			p.imported[name] = from
		}
	}
	return p
}

const (
	editedHere = "it was edited in this file; --adopt overrules that"
	notAdopted = "it is your own entry, which was imported; --adopt lets sync look after it"
)

// sync plans an entry for each item that has one, and the removal of sync's other entries.
func (p *plan) sync(items []*item) {
	// A client may have an imported server under a name that sync would not give it.
	heldAs := map[string]string{}
	for name, from := range p.imported {
		heldAs[from.Server] = name
	}
	settled, reasons := map[string]bool{}, map[string]Outcome{}
	for _, it := range items {
		switch {
		case it.entry == nil:
			reasons[it.Name] = it.Outcome
		case !p.adopt && it.source != nil && heldAs[it.source.Name] != "":
			settled[heldAs[it.source.Name]] = true
			p.outcomes = append(p.outcomes, Outcome{Name: heldAs[it.source.Name], Action: Kept, Detail: notAdopted})
		default:
			settled[it.Name] = true
			p.outcomes = append(p.outcomes, p.put(it.Outcome, it.entry))
		}
	}
	for _, name := range sortedKeys(p.wrote, p.imported) {
		if settled[name] {
			continue
		}
		outcome := p.drop(name)
		if reason, ok := reasons[name]; outcome.Action == Removed && ok && !reason.Bad() {
			outcome.Detail = reason.Detail
		}
		if outcome.Action != "" {
			settled[name] = !reasons[name].Bad()
			p.outcomes = append(p.outcomes, outcome)
		}
	}
	for _, it := range items {
		if it.entry == nil && (it.Bad() || !settled[it.Name]) {
			p.outcomes = append(p.outcomes, it.Outcome)
		}
	}
}

// put plans one entry.
func (p *plan) put(outcome Outcome, want *json5.Node) Outcome {
	name := outcome.Name
	have, wrote := p.current[name], parsed(p.wrote[name])
	from, imported := p.imported[name]
	var extras []json5.Member
	switch {
	case have == nil:
		outcome.Action = Added
	case wrote != nil:
		extras = slices.DeleteFunc(slices.Clone(have.Members), func(m json5.Member) bool { return wrote.Get(m.Key) != nil })
		if !p.adopt && !holds(have, want) && (!holds(have, wrote) || overrules(want, extras)) {
			return Outcome{Name: name, Action: Conflict, Detail: editedHere}
		}
		outcome.Action = Updated
	case p.adopt && (imported || have.Equal(want)):
		extras = slices.DeleteFunc(slices.Clone(have.Members), func(m json5.Member) bool { return !slices.Contains(from.Dropped, m.Key) })
		outcome.Dropped = slices.DeleteFunc(slices.Clone(from.Dropped), func(key string) bool { return have.Get(key) != nil })
		outcome.Action, p.adopted[name] = Adopted, have.JSON()
	case have.Equal(want):
		return Outcome{Name: name, Action: Kept, Detail: "it is your own entry, and the same; --adopt lets sync look after it"}
	default:
		return Outcome{Name: name, Action: Conflict, Detail: "you have an entry of your own by this name; rename or delete one of the two"}
	}
	p.wrote[name] = want.JSON()
	want, lost := withExtras(want, have, extras)
	outcome.Dropped = append(outcome.Dropped, lost...)
	if !want.Equal(have) {
		p.changes = append(p.changes, sdk.Entry{Name: name, JSON: want.JSON()})
	} else if outcome.Action == Updated {
		outcome.Action = Unchanged
	}
	return outcome
}

// withExtras keeps the keys that the user or the client gave an entry, such as a tool's approval.
// They are lost when a command replaces a url or the reverse, since a key of the other transport can be fatal.
func withExtras(want, have *json5.Node, extras []json5.Member) (entry *json5.Node, lost []string) {
	members := slices.Clone(want.Members)
	for _, extra := range extras {
		switch {
		case want.Get(extra.Key) != nil:
		case (have.Get("command") == nil) == (want.Get("command") == nil):
			members = append(members, extra)
		case !isEmpty(extra.Value):
			lost = append(lost, extra.Key)
		}
	}
	return json5.NewObject(members...), lost
}

// holds reports whether entry has every key of part, with the same value.
func holds(entry, part *json5.Node) bool {
	return !slices.ContainsFunc(part.Members, func(m json5.Member) bool { return !m.Value.Equal(entry.Get(m.Key)) })
}

// overrules reports whether entry would change what one of these keys says.
func overrules(entry *json5.Node, extras []json5.Member) bool {
	return slices.ContainsFunc(extras, func(m json5.Member) bool {
		return entry.Get(m.Key) != nil && !isEmpty(m.Value) && !m.Value.Equal(entry.Get(m.Key))
	})
}

func isEmpty(n *json5.Node) bool { return n.Kind >= json5.Array && len(n.Items)+len(n.Members) == 0 }

// drop plans the removal of an entry that sync wrote or may adopt. Its Action is empty if the entry is gone already.
func (p *plan) drop(name string) Outcome {
	have, wrote := p.current[name], parsed(p.wrote[name])
	outcome := Outcome{Name: name, Action: Removed}
	switch {
	case have == nil:
		delete(p.wrote, name)
		return Outcome{}
	case wrote == nil && !p.adopt:
		return Outcome{Name: name, Action: Kept, Detail: notAdopted}
	case wrote == nil:
		p.adopted[name], outcome.Dropped = have.JSON(), p.imported[name].Dropped
		outcome.Detail = "it was imported, and needs no entry of its own now"
	case !p.adopt && !holds(have, wrote):
		return Outcome{Name: name, Action: Conflict, Detail: editedHere}
	}
	delete(p.wrote, name)
	p.changes = append(p.changes, sdk.Entry{Name: name})
	return outcome
}

// remove plans the removal of sync's entries, and the return of those that it adopted.
func (p *plan) remove() {
	for _, name := range sortedKeys(p.wrote, p.adopted) {
		var outcome Outcome
		free := p.current[name] == nil
		if p.wrote[name] != nil {
			outcome = p.drop(name)
		}
		if original := p.adopted[name]; original != nil && (free || outcome.Action == Removed) {
			if !free {
				p.changes = p.changes[:len(p.changes)-1] // the original takes its place
			}
			p.changes = append(p.changes, sdk.Entry{Name: name, JSON: original})
			outcome = Outcome{Name: name, Action: Restored}
		}
		if outcome.Action != Conflict {
			delete(p.adopted, name)
		}
		if outcome.Action != "" {
			p.outcomes = append(p.outcomes, outcome)
		}
	}
}

// sortedKeys lists the keys of two maps, each once.
func sortedKeys[A, B any](a map[string]A, b map[string]B) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
