// Package geminiprojection describes servers to Gemini CLI.
package geminiprojection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/clawmcp/clawmcp/sdk"
)

// defaultTimeout is that of an entry without one. The one key bounds both connecting and calls.
const defaultTimeout = 10 * time.Minute

// reexpanded matches what Gemini acts on when it expands env and headers a second time, with the variables' values in place.
const reexpanded = `\$[A-Za-z_]|\$\{[^{}]+\}|\\\$`

// withheld matches the variables that Gemini takes for secrets, by name or by a URL's password.
// Its other tests of a value are for formats of token that have no $.
const withheld = `(?i)^[^=]*(TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT)[^=]*=` +
	`|^(CLIENT_ID|DB_URI|CONNECTION_STRING|DATABASE_URL|SLACK_WEBHOOK_URL)=` +
	`|(https?|ftp|smtp)://[^:\s]+:[^@\s]+@`

// New returns the projection.
func New() sdk.Projector { return projector{sdk.JSONFile{Section: "mcpServers"}} }

type projector struct{ sdk.JSONFile }

func (p projector) Describe(context.Context) (sdk.Client, error) {
	return sdk.Client{
		Title:   "Gemini CLI",
		Program: "gemini",
		Files:   []string{"${GEMINI_CLI_HOME}/.gemini/settings.json", "${HOME}/.gemini/settings.json"},
		Section: p.Section,
		// Gemini cuts the middle out of a name over 63 characters.
		ToolNameLimit: 63 - len("mcp_clawmcp_"),
		Spoils:        reexpanded,
		Withholds:     withheld,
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
	Cwd     string            `json:"cwd,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Timeout int64             `json:"timeout,omitzero"`
	Include []string          `json:"includeTools,omitempty"`
	Exclude []string          `json:"excludeTools,omitempty"`
}

// refusedEnv are the names that Gemini drops from an entry's env, though it lets a server inherit them.
var refusedEnv = []string{
	"NODE_OPTIONS", "NODE_CLI_FLAGS", "_FORCE_NODE_OPTIONS", "NODE_PATH", "ELECTRON_RUN_AS_NODE", "PYTHONPATH", "PYTHONSTARTUP",
	"RUBYOPT", "RUBYLIB", "PERL5OPT", "PERL5LIB", "PERL5DB", "BASH_ENV", "ENV", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "CLASSPATH",
	"LD_PRELOAD", "LD_AUDIT", "LD_DEBUG", "LD_PROFILE", "LD_LIBRARY_PATH", "DYLD_INSERT_LIBRARIES", "DYLD_FORCE_FLAT_NAMESPACE",
	"DYLD_LIBRARY_PATH", "DYLD_FRAMEWORK_PATH", "DYLD_FALLBACK_LIBRARY_PATH", "DYLD_FALLBACK_FRAMEWORK_PATH",
	"DOTNET_STARTUP_HOOKS", "CORECLR_PROFILER_PATH", "CORECLR_ENABLE_PROFILING",
}

func refused(name string) bool { return slices.Contains(refusedEnv, strings.ToUpper(name)) }

func project(s sdk.Server) (any, []string, error) {
	if err := check(s); err != nil {
		return nil, nil, err
	}
	env := map[string]string{}
	// Gemini keeps variables that look secret from a server unless its entry names them.
	for _, name := range s.PassEnv {
		if !refused(name) {
			env[name] = "${" + name + "}"
		}
	}
	s, err := s.Respell(sdk.Spelling{Reference: "${%s}", Special: "$"})
	maps.Copy(env, s.Env)
	timeout := s.RequestTimeout
	if s.ConnectTimeout > cmp.Or(timeout, defaultTimeout) {
		timeout = s.ConnectTimeout
	}
	return entry{s.Type(), s.Command, s.Args, env, s.Cwd, s.URL, s.Headers, timeout.Milliseconds(), s.Include, s.Exclude}, nil, err
}

func check(s sdk.Server) error {
	if s.ConnectTimeout > 0 && !s.Proxy {
		return errors.New("a connection timeout has no key of its own in Gemini CLI")
	}
	if s.RequestTimeout > 0 && s.RequestTimeout < time.Second {
		return errors.New("a timeout under a second would also cut Gemini CLI's connecting short")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if refused(name) {
			return fmt.Errorf("env.%s is dropped by Gemini CLI", name)
		}
	}
	for _, tool := range slices.Concat(s.Include, s.Exclude) {
		if strings.ContainsAny(tool, "$(") {
			return fmt.Errorf("the tool name %q would be misread by Gemini CLI", tool)
		}
	}
	return nil
}
