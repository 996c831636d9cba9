package sdk

import (
	"context"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// A Projector describes servers to one MCP client, in that client's own
// format. It turns bytes into bytes: the host reads and writes the file, keeps
// track of which entries are its own, and keeps secrets out.
// All methods may be called concurrently.
type Projector interface {
	// Describe says which client this is and where it keeps its servers.
	Describe(ctx context.Context) (Client, error)
	// Project gives one answer for each server, in order. See [ProjectEach].
	Project(ctx context.Context, servers []Server) ([]Projection, error)
	// Read lists the entries in the text of the client's file, which may be
	// empty. For text that the client could not parse, the error names the line.
	Read(ctx context.Context, file []byte) ([]Entry, error)
	// Edit returns the text with these entries added, replaced or deleted, and
	// every other byte as it was. Empty text stands for a file yet to be made.
	// [JSONFile] and package tomlfile have Read and Edit ready made.
	Edit(ctx context.Context, file []byte, changes []Entry) ([]byte, error)
}

// A Client is a program that keeps a list of MCP servers in a file.
type Client struct {
	// Title is its name, for a person.
	Title string
	// Program is its command, whose presence on PATH shows that it is installed.
	Program string
	// Files are the places of its file, such as "${HOME}/.acme/mcp.json".
	// The host takes the first whose variables are all set.
	Files []string
	// Section is the key under which that file holds the entries.
	Section string
	// ToolNameLimit is the longest tool name that it takes from a server
	// called "clawmcp". Zero means at least 64.
	ToolNameLimit int
	// Spoils, if set, is a regular expression for the values of variables that
	// it would alter on their way through Env or Headers. The host lets its
	// proxy inherit such a variable instead.
	Spoils string
	// Withholds, with Spoils, is a regular expression for the NAME=value pairs
	// that a server does not inherit. One that both match cannot reach a server.
	Withholds string
}

// A Server is a registry entry in the terms that clients have in common. One
// that needs more (OAuth, TLS options, glob filters, a plugin's transport)
// arrives as a stdio server that starts clawmcp's proxy.
//
// Command, Args, Cwd, URL and the values of Env and Headers may refer to the
// client's environment as ${NAME}; [Server.Respell] rewrites them.
type Server struct {
	Name string
	// Transport is "stdio", "sse" or "streamable-http".
	Transport string

	Command string
	Args    []string
	Env     map[string]string
	Cwd     string

	URL     string
	Headers map[string]string

	// The timeouts are zero unless the user set them.
	ConnectTimeout, RequestTimeout time.Duration
	// Include, if not empty, names the only tools to offer; Exclude names tools to hide.
	Include, Exclude []string
	// Parallel is a hint that calls may overlap, which is safe to drop.
	Parallel bool
	// Approval is codex.defaultToolsApprovalMode. Only the runtime "codex" is given it.
	Approval string

	// Proxy marks an entry that starts clawmcp. The proxy enforces the real
	// timeouts, so those above only ask the client to wait at least as long.
	Proxy bool
	// PassEnv, with Proxy, names variables that the client must hand on when it has them.
	PassEnv []string
}

// ProxySlack is what the host adds to the timeouts of a proxy entry, so that
// the proxy's own message arrives before the client gives up.
const ProxySlack = 5 * time.Second

// Type is the transport as most clients spell it: "stdio", "sse" or "http".
func (s Server) Type() string { return strings.TrimPrefix(s.Transport, "streamable-") }

// A Projection is a [Projector]'s answer for one server.
type Projection struct {
	// JSON is the client's entry, as a JSON object whatever the file's format.
	JSON []byte
	// Cannot, in place of JSON, names a setting that the client cannot express.
	// The host then asks again, with a server that starts its proxy.
	Cannot string
	// Notes tell the user where the client will behave differently.
	Notes []string
}

// An Entry is one server in a client's file.
type Entry struct {
	Name string
	// JSON is its value. In a change, empty means delete.
	JSON []byte
}

// ProjectEach implements [Projector.Project] with a function for one server.
// That returns a value to encode as JSON and any notes, or else an error that
// says what the client cannot express.
func ProjectEach(servers []Server, project func(Server) (entry any, notes []string, cannot error)) ([]Projection, error) {
	projections := make([]Projection, len(servers))
	for i, server := range servers {
		entry, notes, cannot := project(server)
		if cannot != nil {
			projections[i].Cannot = cannot.Error()
			continue
		}
		text, err := json.Marshal(entry, json.Deterministic(true))
		if err != nil {
			return nil, err
		}
		projections[i] = Projection{JSON: text, Notes: notes}
	}
	return projections, nil
}
