package clients

import (
	"fmt"
	"slices"
	"strings"
)

// An Action is what became of one entry.
type Action string

// The actions.
const (
	Added     Action = "added"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
	Removed   Action = "removed"
	// Adopted is an entry of the user's that sync now looks after; Restored is one that it gave back.
	Adopted  Action = "adopted"
	Restored Action = "restored"
	// Skipped is a server that is meant to be left out.
	Skipped Action = "skipped"
	// Kept is an entry of the user's that already stands for the server.
	Kept Action = "kept"
	// Conflict is an entry of the user's that is in the way.
	Conflict Action = "conflict"
	Failed   Action = "failed"
)

// An Outcome tells the user about one entry. Its text is not yet redacted.
type Outcome struct {
	Name   string `json:"name"`
	Action Action `json:"action"`
	// Detail is the reason for the action, or for an import what the server starts.
	Detail string `json:"detail,omitempty"`
	// Proxy says why the entry starts clawmcp's proxy, if it does.
	Proxy string `json:"proxy,omitempty"`
	// Dropped names the keys that were not carried over.
	Dropped []string `json:"dropped,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

func (o *Outcome) notef(format string, args ...any) {
	o.Notes = append(o.Notes, fmt.Sprintf(format, args...))
}

// Summary is the reason for the action, in a few words. It may be empty.
func (o Outcome) Summary() string {
	if o.Proxy != "" {
		return "through the proxy: " + o.Proxy
	}
	return o.Detail
}

// Remarks are the notes, and the keys that were dropped as one more.
func (o Outcome) Remarks() []string {
	if len(o.Dropped) == 0 {
		return o.Notes
	}
	return append([]string{"not carried over: " + strings.Join(o.Dropped, ", ")}, o.Notes...)
}

// Bad reports whether the user did not get what was asked for.
func (o Outcome) Bad() bool { return o.Action == Conflict || o.Action == Failed }

// Changes reports whether the entry is written.
func (o Outcome) Changes() bool {
	return slices.Contains([]Action{Added, Updated, Removed, Adopted, Restored}, o.Action)
}

// A Report tells the user about one client's file.
type Report struct {
	Client   string    `json:"client"`
	Title    string    `json:"title,omitempty"`
	Path     string    `json:"path,omitempty"`
	Outcomes []Outcome `json:"servers"`
	Notes    []string  `json:"notes,omitempty"`
	// Backup is where the file's previous text went, if it was written.
	Backup string `json:"backup,omitempty"`
	// Diff, in a dry run, shows the entries that would change, with secrets masked.
	Diff string `json:"diff,omitempty"`
	// Error says why the file was left alone.
	Error string `json:"error,omitempty"`
}

// OK reports whether all went as asked.
func (r Report) OK() bool { return r.Error == "" && !slices.ContainsFunc(r.Outcomes, Outcome.Bad) }

// Rewrite passes all of the report's text through f, such as a redactor.
func (r *Report) Rewrite(f func(string) string) {
	all := func(texts []string) []string {
		texts = slices.Clone(texts)
		for i, text := range texts {
			texts[i] = f(text)
		}
		return texts
	}
	r.Title, r.Path, r.Backup, r.Diff, r.Error, r.Notes = f(r.Title), f(r.Path), f(r.Backup), f(r.Diff), f(r.Error), all(r.Notes)
	for i, o := range r.Outcomes {
		r.Outcomes[i] = Outcome{Name: f(o.Name), Action: o.Action, Detail: f(o.Detail), Proxy: f(o.Proxy), Dropped: all(o.Dropped), Notes: all(o.Notes)}
	}
}
