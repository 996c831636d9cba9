// Package claudeprojection describes servers to Claude Code.
package claudeprojection

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/clawmcp/clawmcp/sdk"
)

const (
	// Claude Code ignores a shorter timeout.
	shortestTimeout = time.Second
	// startTimeout is how long Claude Code waits for any server, unless MCP_TIMEOUT says otherwise.
	startTimeout = 30 * time.Second
)

// New returns the projection.
func New() sdk.Projector { return projector{sdk.JSONFile{Section: "mcpServers"}} }

type projector struct{ sdk.JSONFile }

func (p projector) Describe(context.Context) (sdk.Client, error) {
	return sdk.Client{
		Title:   "Claude Code",
		Program: "claude",
		Files:   []string{"${CLAUDE_CONFIG_DIR}/.claude.json", "${HOME}/.claude.json"},
		Section: p.Section,
	}, nil
}

func (projector) Project(_ context.Context, servers []sdk.Server) ([]sdk.Projection, error) {
	return sdk.ProjectEach(servers, project)
}

type entry struct {
	Type    string            `json:"type"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Timeout int64             `json:"timeout,omitzero"`
}

// PassEnv needs no key: Claude Code hands a server its whole environment.
func project(s sdk.Server) (any, []string, error) {
	var notes []string
	switch {
	case s.Proxy && s.ConnectTimeout > startTimeout+sdk.ProxySlack:
		notes = append(notes, fmt.Sprintf("Claude Code waits %s for a server to start; run it with MCP_TIMEOUT=%d to allow this one its time",
			startTimeout, s.ConnectTimeout.Milliseconds()))
	case s.Proxy:
	case s.Cwd != "":
		return nil, nil, errors.New("cwd is ignored by Claude Code")
	case len(s.Include)+len(s.Exclude) > 0:
		return nil, nil, errors.New("toolFilter has no key in Claude Code")
	case s.ConnectTimeout > 0:
		return nil, nil, errors.New("a connection timeout has no key in Claude Code")
	case s.RequestTimeout > 0 && s.RequestTimeout < shortestTimeout:
		return nil, nil, errors.New("a timeout under a second is ignored by Claude Code")
	}
	s, err := s.Respell(sdk.Spelling{Reference: "${%s}", Special: "${"})
	return entry{s.Type(), s.Command, s.Args, s.Env, s.URL, s.Headers, s.RequestTimeout.Milliseconds()}, notes, err
}
