package ui

import (
	"slices"

	"github.com/clawmcp/clawmcp/sdk/json5"
)

// merge makes in onto the changes that turned base into changed.
func merge(base, changed, onto *json5.Node) (*json5.Node, error) {
	return onto.Edited(changes(nil, base, changed, onto)...)
}

// changes lists the edits that turn before into after, to be made in onto.
func changes(path []string, before, after, onto *json5.Node) []json5.Edit {
	if before.Equal(after) {
		return nil
	}
	// A top-level object that is lost, such as oauth, goes key by key, as onto may have others in it.
	object := func(n *json5.Node) bool { return n == nil || n.Is(json5.Object) }
	if !object(before) || !object(after) || !onto.Is(json5.Object) || after == nil && (len(path) > 1 || before.Equal(onto)) {
		return []json5.Edit{{Path: path, Value: after.JSON()}}
	}
	var edits []json5.Edit
	for _, key := range json5.Keys(before, after) {
		edits = append(edits, changes(append(slices.Clip(path), key), before.Get(key), after.Get(key), onto.Get(key))...)
	}
	return edits
}
