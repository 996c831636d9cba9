// Package codexprojection describes servers to Codex.
package codexprojection

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/clawmcp/clawmcp/sdk"
	"github.com/clawmcp/clawmcp/sdk/tomlfile"
)

// New returns the projection.
func New() sdk.Projector { return projector{tomlfile.File{Section: "mcp_servers"}} }

type projector struct{ tomlfile.File }

func (p projector) Describe(context.Context) (sdk.Client, error) {
	return sdk.Client{
		Title:   "Codex",
		Program: "codex",
		Files:   []string{"${CODEX_HOME}/config.toml", "${HOME}/.codex/config.toml"},
		Section: p.Section,
	}, nil
}

func (projector) Project(_ context.Context, servers []sdk.Server) ([]sdk.Projection, error) {
	return sdk.ProjectEach(servers, project)
}

type entry struct {
	Command        string            `json:"command,omitempty"`
	Args           []string          `json:"args,omitempty"`
	Env            map[string]string `json:"env,omitempty"`
	EnvVars        []string          `json:"env_vars,omitempty"`
	Cwd            string            `json:"cwd,omitempty"`
	URL            string            `json:"url,omitempty"`
	Headers        map[string]string `json:"http_headers,omitempty"`
	EnvHeaders     map[string]string `json:"env_http_headers,omitempty"`
	BearerVar      string            `json:"bearer_token_env_var,omitempty"`
	StartupTimeout float64           `json:"startup_timeout_sec,omitzero"`
	ToolTimeout    float64           `json:"tool_timeout_sec,omitzero"`
	Include        []string          `json:"enabled_tools,omitempty"`
	Exclude        []string          `json:"disabled_tools,omitempty"`
	Parallel       bool              `json:"supports_parallel_tool_calls,omitzero"`
	Approval       string            `json:"default_tools_approval_mode,omitempty"`
}

func project(s sdk.Server) (any, []string, error) {
	if s.Transport == "sse" {
		return nil, nil, errors.New("SSE is not spoken by Codex")
	}
	e := entry{
		EnvVars: slices.Clone(s.PassEnv), EnvHeaders: map[string]string{},
		StartupTimeout: s.ConnectTimeout.Seconds(), ToolTimeout: s.RequestTimeout.Seconds(),
		Include: s.Include, Exclude: s.Exclude, Parallel: s.Parallel, Approval: s.Approval,
	}
	s.Env, s.Headers = maps.Clone(s.Env), maps.Clone(s.Headers)
	maps.DeleteFunc(s.Env, e.takeEnv)
	maps.DeleteFunc(s.Headers, e.takeHeader)
	slices.Sort(e.EnvVars)
	e.EnvVars = slices.Compact(e.EnvVars)

	s, err := s.Respell(sdk.Spelling{}) // Codex expands nothing
	e.Command, e.Args, e.Env, e.Cwd, e.URL, e.Headers = s.Command, s.Args, s.Env, s.Cwd, s.URL, s.Headers
	return e, nil, err
}

// takeEnv takes a variable that is handed on under its own name.
func (e *entry) takeEnv(name, value string) bool {
	if variable, ok := sdk.SoleVariable(value); !ok || variable != name {
		return false
	}
	e.EnvVars = append(e.EnvVars, name)
	return true
}

// takeHeader takes a header whose value, or whose bearer token, is one variable.
func (e *entry) takeHeader(name, value string) bool {
	token, bearer := strings.CutPrefix(value, "Bearer ")
	variable, ok := sdk.SoleVariable(token)
	switch {
	case ok && !bearer:
		e.EnvHeaders[name] = variable
	case ok && strings.EqualFold(name, "Authorization"):
		e.BearerVar = variable
	default:
		return false
	}
	return true
}
