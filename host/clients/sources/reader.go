package sources

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/clawmcp/clawmcp/sdk/json5"
)

// A Server is one of a client's entries, and what it becomes in the registry.
type Server struct {
	Name     string
	Original *json5.Node
	// Entry is the registry's entry as JSON, unless Err says why there is none.
	Entry []byte
	Err   error
	// Dropped names the keys that were not carried over. Notes tell of those whose meaning changed.
	Dropped, Notes []string
}

// An entry is a server in the registry's spelling.
type entry struct {
	Command        string            `json:"command,omitempty"`
	Args           []string          `json:"args,omitempty"`
	Env            map[string]string `json:"env,omitempty"`
	Cwd            string            `json:"cwd,omitempty"`
	URL            string            `json:"url,omitempty"`
	Transport      string            `json:"transport,omitempty"`
	Headers        map[string]string `json:"headers,omitempty"`
	Auth           string            `json:"auth,omitempty"`
	ConnectTimeout float64           `json:"connectionTimeoutMs,omitzero"`
	RequestTimeout float64           `json:"requestTimeoutMs,omitzero"`
	Parallel       bool              `json:"supportsParallelToolCalls,omitzero"`
	Enabled        *bool             `json:"enabled,omitempty"`

	OAuth struct {
		Scope       string `json:"scope,omitempty"`
		RedirectURL string `json:"redirectUrl,omitempty"`
	} `json:"oauth,omitzero"`
	Filter struct {
		Include []string `json:"include,omitempty"`
		Exclude []string `json:"exclude,omitempty"`
	} `json:"toolFilter,omitzero"`
	Codex struct {
		Approval string `json:"defaultToolsApprovalMode,omitempty"`
	} `json:"codex,omitzero"`
	Own struct {
		PassEnv      []string `json:"passEnv,omitempty"`
		ClientID     string   `json:"oauthClientId,omitempty"`
		ClientSecret string   `json:"oauthClientSecret,omitempty"`
	} `json:"clawmcp,omitzero"`
}

// A reader converts one entry, and knows which of its keys have been carried over.
// Its methods take keys that may have a dot, such as "oauth.clientId", and use the first that is present.
type reader struct {
	entry
	file     *File
	original *json5.Node
	taken    map[string]bool
	notes    []string
	err      error
}

func convert(file *File, member json5.Member, off bool) Server {
	server := Server{Name: member.Key, Original: member.Value}
	if !member.Value.Is(json5.Object) {
		server.Err = fmt.Errorf("it is %s, not an object", member.Value.Kind)
		return server
	}
	r := &reader{file: file, original: member.Value, taken: map[string]bool{}}
	r.Env, r.Headers = map[string]string{}, map[string]string{}
	file.Source.convert(r)
	enabled := r.take(json5.Bool, "enabled")
	if r.flag("disabled") || off || enabled != nil && enabled.Text == "false" {
		r.Enabled = new(false)
	}
	if r.Command == "" && r.URL == "" {
		r.fail(errors.New("it has neither a command nor a url"))
	}
	if server.Err = r.err; r.err == nil {
		server.Dropped, server.Notes = r.leftOver("", r.original), r.notes
		server.Entry, server.Err = json.Marshal(r.entry, json.Deterministic(true))
	}
	return server
}

// leftOver names the keys that nothing took. An empty value says nothing, so nothing is lost with it.
func (r *reader) leftOver(prefix string, object *json5.Node) (keys []string) {
	for _, m := range object.Members {
		key := prefix + m.Key
		taken, entered := r.taken[key]
		switch {
		case entered && !taken:
			keys = append(keys, r.leftOver(key+".", m.Value)...)
		case !taken && (m.Value.Kind < json5.Array || len(m.Value.Items)+len(m.Value.Members) > 0):
			keys = append(keys, key)
		}
	}
	return keys
}

func (r *reader) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *reader) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes[max(len(r.notes)-8, 0):], note) {
		r.notes = append(r.notes, note)
	}
}

// peek returns the first of keys that is present, without taking it.
func (r *reader) peek(keys ...string) (string, *json5.Node) {
	for _, key := range keys {
		if value := r.original.Get(strings.Split(key, ".")...); value != nil && value.Kind != json5.Null {
			return key, value
		}
	}
	return "", nil
}

// take returns a value and counts it as carried over. One of another kind fails the entry, since it would not run as meant.
func (r *reader) take(kind json5.Kind, keys ...string) *json5.Node {
	key, value := r.peek(keys...)
	if value == nil {
		return nil
	}
	if value.Kind != kind {
		r.fail(fmt.Errorf("%s is %s, not %s", key, value.Kind, kind))
		return nil
	}
	if parent, _, nested := strings.Cut(key, "."); nested {
		r.taken[parent] = false // entered, so its other keys are reported one by one
	}
	r.taken[key] = true
	return value
}

func (r *reader) flag(keys ...string) bool {
	value := r.take(json5.Bool, keys...)
	return value != nil && value.Text == "true"
}

// number takes a number no smaller than least, quoted or not. Any other value is left to be reported.
func (r *reader) number(least float64, key string) float64 {
	_, value := r.peek(key)
	if value == nil {
		return 0
	}
	number, err := strconv.ParseFloat(value.Text, 64)
	if err != nil || math.IsInf(number, 0) || !(number >= least) {
		return 0
	}
	r.take(value.Kind, key)
	return number
}

// text takes a string, with its variables in the registry's spelling.
func (r *reader) text(keys ...string) string {
	key, _ := r.peek(keys...)
	if value := r.take(json5.String, keys...); value != nil {
		return r.respell(key, value.Text)
	}
	return ""
}

// scalar spells a string, number or boolean as text.
func (r *reader) scalar(key string, value *json5.Node) string {
	if value.Kind == json5.Null || value.Kind > json5.String {
		r.fail(fmt.Errorf("%s holds %s where text belongs", key, value.Kind))
	}
	return r.respell(key, value.Text)
}

// list takes a list of text. It is nil only if there is no such key.
func (r *reader) list(keys ...string) []string {
	key, _ := r.peek(keys...)
	value := r.take(json5.Array, keys...)
	if value == nil {
		return nil
	}
	list := make([]string, len(value.Items))
	for i, item := range value.Items {
		list[i] = r.scalar(key, item)
	}
	return list
}

// table adds an object of text to into.
func (r *reader) table(into map[string]string, key string) {
	for _, m := range members(r.take(json5.Object, key)) {
		if m.Value.Kind == json5.Null {
			r.notef("%s.%s is null, so it was left out", key, m.Key)
			continue
		}
		into[m.Key] = r.scalar(key+"."+m.Key, m.Value)
	}
}
