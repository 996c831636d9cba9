package clients

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

const (
	wrapped = ""
	web     = `"url":"https://a.test/mcp","transport":"streamable-http"`
	webJSON = `"type":"http","url":"https://a.test/mcp"`
	webTOML = `"url":"https://a.test/mcp"`
)

// Each case is a registry entry and what each client gets, all without their braces.
var projections = map[string]struct{ entry, claude, gemini, codex string }{
	"stdio": {`"command":"c","args":["a b"],"env":{"N":"8080"}`,
		`"type":"stdio","command":"c","args":["a b"],"env":{"N":"8080"}`, `"type":"stdio","command":"c","args":["a b"],"env":{"N":"8080"}`,
		`"command":"c","args":["a b"],"env":{"N":"8080"}`},
	"cwd":    {`"command":"c","cwd":"/d"`, wrapped, `"type":"stdio","command":"c","cwd":"/d"`, `"command":"c","cwd":"/d"`},
	"dollar": {`"command":"c","env":{"W":"pa$word"}`, `"type":"stdio","command":"c","env":{"W":"pa$word"}`, wrapped, `"command":"c","env":{"W":"pa$word"}`},
	"escape": {`"command":"c","args":["$${X}"]`, wrapped, wrapped, `"command":"c","args":["${X}"]`},
	"same-name": {`"command":"c","env":{"X":"${X}"}`,
		`"type":"stdio","command":"c","env":{"X":"${X}"}`, `"type":"stdio","command":"c","env":{"X":"${X}"}`, `"command":"c","env_vars":["X"]`},
	"variable": {`"command":"c","args":["-${X}"]`, `"type":"stdio","command":"c","args":["-${X}"]`, `"type":"stdio","command":"c","args":["-${X}"]`, wrapped},
	"http":     {web, webJSON, webJSON, webTOML},
	"sse":      {`"url":"https://a.test/e","transport":"sse"`, `"type":"sse","url":"https://a.test/e"`, `"type":"sse","url":"https://a.test/e"`, wrapped},
	"headers": {web + `,"headers":{"Authorization":"Bearer ${T}","A":"${A}","B":"b"}`,
		webJSON + `,"headers":{"Authorization":"Bearer ${T}","A":"${A}","B":"b"}`, webJSON + `,"headers":{"Authorization":"Bearer ${T}","A":"${A}","B":"b"}`,
		webTOML + `,"bearer_token_env_var":"T","env_http_headers":{"A":"A"},"http_headers":{"B":"b"}`},
	"filter": {web + `,"toolFilter":{"include":["a"],"exclude":["b"]}`,
		wrapped, webJSON + `,"includeTools":["a"],"excludeTools":["b"]`, webTOML + `,"enabled_tools":["a"],"disabled_tools":["b"]`},
	"request": {web + `,"requestTimeoutMs":2500`, webJSON + `,"timeout":2500`, webJSON + `,"timeout":2500`, webTOML + `,"tool_timeout_sec":2.5`},
	"brief":   {web + `,"requestTimeoutMs":500`, wrapped, wrapped, webTOML + `,"tool_timeout_sec":0.5`},
	"connect": {web + `,"connectionTimeoutMs":7000`, wrapped, wrapped, webTOML + `,"startup_timeout_sec":7`},
	"glob":    {entry: web + `,"toolFilter":{"exclude":["admin_*"]}`},
	"oauth":   {entry: web + `,"auth":"oauth"`},
	"tls":     {entry: web + `,"sslVerify":false`},
	"mtls":    {entry: web + `,"clientCert":"/c","clientKey":"/k"`},
	"serial":  {entry: web + `,"supportsParallelToolCalls":false`},
	"pinned":  {entry: web + `,"clawmcp":{"protocol":"2025-11-25"}`},
	"passed":  {entry: `"command":"c","clawmcp":{"passEnv":["PYTHONPATH"]}`},
	"plugin":  {entry: `"clawmcp":{"transport":"pigeon","url":"pigeon://loft"}`},
	"stored":  {entry: `"command":"c","env":{"STORED":"${STORED}"}`},
}

func projectionsHome(t *testing.T) *harness.Home {
	servers := object{"off": object{"command": "c", "enabled": false}}
	for name, c := range projections {
		servers[name] = decode[object](t, "{"+c.entry+"}")
	}
	home := newHome(t, servers)
	home.Write(".openclaw/.env", "STORED=x\n")
	return home
}

func TestEachSettingIsExpressedOrWrapped(t *testing.T) {
	home := projectionsHome(t)
	for _, runtime := range runtimes {
		result := home.Run("export", runtime)
		require.Zero(t, result.Exit, result.Stderr)
		entries := entriesIn(t, runtime, result.Stdout)
		assert.Len(t, entries, len(projections), "the disabled server is absent")
		for name, c := range projections {
			if want := map[string]string{"claude": c.claude, "gemini": c.gemini, "codex": c.codex}[runtime]; want != wrapped {
				assert.JSONEq(t, "{"+want+"}", harness.JSON(entries[name]), "%s in %s", name, runtime)
				continue
			}
			assert.Equal(t, harness.Binary(t), entries[name]["command"], "%s in %s", name, runtime)
			assert.Equal(t, []any{"proxy", "--server", name, "--no-prefix"}, entries[name]["args"])
			assert.Contains(t, result.Stderr, name+": through the proxy: ")
		}
	}
}

func TestExportThenImportKeepsEveryNativeServer(t *testing.T) {
	home := projectionsHome(t)
	for _, args := range [][]string{{"claude"}, {"gemini"}, {"codex"}, {"codex", "--json"}} {
		other := newHome(t, object{})
		report := outcomes(t, other, 0, "import", other.Write("exported", home.OK(append([]string{"export"}, args...)...)))
		got := saved(t, other)
		for name, c := range projections {
			if (map[string]string{"claude": c.claude, "gemini": c.gemini, "codex": c.codex})[args[0]] == wrapped {
				assert.Equal(t, "it starts clawmcp itself", report[name].Detail)
				assert.NotContains(t, got, name)
			} else {
				assert.JSONEq(t, "{"+c.entry+"}", harness.JSON(got[name]), "%s through %s", name, args)
				assert.Empty(t, report[name].Dropped)
			}
		}
	}
}

func TestOldSpellingsNumbersAndStrayKeys(t *testing.T) {
	home := newHome(t, object{
		"local":  object{"command": "c", "workingDirectory": "/d", "timeout": 20, "env": object{"N": 1, "B": true, "NODE_OPTIONS": "-r x"}, "headers": object{"A": "b"}},
		"remote": object{"url": "https://a.test/mcp", "type": "http", "cwd": "/d", "args": []string{"a"}, "supportsParallelToolCalls": true},
		"bare":   object{"url": "https://a.test/mcp"},
	})
	result := home.Run("export", "codex")
	entries := entriesIn(t, "codex", result.Stdout)
	assert.Equal(t, object{"command": "c", "cwd": "/d", "tool_timeout_sec": 20.0, "env": object{"N": "1", "B": "true"}}, entries["local"])
	assert.Equal(t, object{"url": "https://a.test/mcp", "supports_parallel_tool_calls": true}, entries["remote"])
	assert.Contains(t, result.Stderr, "env.NODE_OPTIONS is blocked")
	assert.Equal(t, "sse", entriesIn(t, "claude", home.OK("export", "claude"))["bare"]["type"])
}

func TestTheCodexBlock(t *testing.T) {
	home := newHome(t, object{
		"ops":   object{"command": "c", "codex": object{"agents": []string{"ops"}, "defaultToolsApprovalMode": "prompt"}},
		"loose": object{"command": "c", "codex": object{"defaultToolsApprovalMode": "approve"}},
	})
	loose := object{"command": "c", "default_tools_approval_mode": "approve"}
	for _, args := range [][]string{{"export", "codex"}, {"export", "codex", "--agent", "other"}} {
		result := home.Run(args...)
		assert.Equal(t, map[string]object{"loose": loose}, entriesIn(t, "codex", result.Stdout))
		assert.Contains(t, result.Stderr, "ops: left out: codex.agents")
	}
	assert.JSONEq(t, harness.JSON(object{"mcp_servers": object{"loose": loose, "ops": object{"command": "c", "default_tools_approval_mode": "prompt"}}}),
		home.OK("export", "codex", "--agent", "OPS", "--json"))
	for _, runtime := range []string{"claude", "gemini"} {
		plain := object{"type": "stdio", "command": "c"}
		assert.Equal(t, map[string]object{"ops": plain, "loose": plain}, entriesIn(t, runtime, home.OK("export", runtime)))
	}

	assert.Contains(t, home.OK("sync", "codex"), "your Codex still asks")
	assert.Equal(t, map[string]object{"loose": {"command": "c"}}, synced(t, home, "codex"))
	home.OK("sync", "codex", "--via-proxy", "--agent", "ops")
	assert.Equal(t, []any{"proxy", "--runtime", "codex", "--agent", "ops"}, synced(t, home, "codex")["clawmcp"]["args"])
	assert.Equal(t, "prompt", synced(t, home, "codex")["clawmcp"]["default_tools_approval_mode"])
}

func TestABadAgentListProjectsToNobody(t *testing.T) {
	for _, agents := range []any{[]string{}, []string{" "}, []string{"a b"}, "ops"} {
		home := newHome(t, object{"bad": object{"command": "c", "codex": object{"agents": agents}}, "good": object{"command": "c"}})
		result := home.Run("export", "codex", "--agent", "ops")
		assert.Equal(t, 1, result.Exit)
		assert.Contains(t, result.Stderr, "codex.agents")
		assert.Equal(t, map[string]object{"good": {"command": "c"}}, entriesIn(t, "codex", result.Stdout))
	}
}

func TestAProxyEntryGetsItsVariablesAndItsTime(t *testing.T) {
	home := newHome(t, object{"s": object{
		"url": "https://a.test/${PLACE}", "sslVerify": false, "headers": object{"A": "${TOKEN}${STORED}"}, "requestTimeoutMs": 900_000, "connectionTimeoutMs": 100_000,
	}})
	home.Write(".openclaw/.env", "STORED=x\n")
	home.Env = append(home.Env, "TOKEN=ab")
	paths := object{"OPENCLAW_CONFIG_PATH": home.Path(harness.ConfigFile), "OPENCLAW_STATE_DIR": home.Path(".openclaw")}
	result := home.Run("export", "claude")
	assert.Equal(t, paths, entriesIn(t, "claude", result.Stdout)["s"]["env"])
	assert.Contains(t, result.Stderr, "MCP_TIMEOUT=105000")
	assert.Contains(t, result.Stderr, "PLACE is not set here")

	codex := entriesIn(t, "codex", home.OK("export", "codex"))["s"]
	assert.Subset(t, codex["env_vars"], []any{"PLACE", "TOKEN", "HTTPS_PROXY"})
	assert.Equal(t, []any{105.0, 1005.0}, []any{codex["startup_timeout_sec"], codex["tool_timeout_sec"]})

	result = home.Run("export", "gemini")
	paths["PLACE"], paths["TOKEN"] = "${PLACE}", "${TOKEN}"
	assert.Subset(t, entriesIn(t, "gemini", result.Stdout)["s"]["env"], paths)
	assert.NotContains(t, result.Stdout, "STORED", "the proxy reads that itself")
}

func TestAValueThatGeminiWouldExpandAgain(t *testing.T) {
	home := newHome(t, object{
		"inherited": object{"command": "c", "env": object{"A": "${PHRASE}", "B": "${PLAIN}"}},
		"withheld":  object{"url": "https://a.test", "headers": object{"Authorization": "Bearer ${TOKEN}"}},
		"argument":  object{"command": "c", "args": []string{"${TOKEN}"}},
		"harmless":  object{"command": "c", "env": object{"A": "${PRICE}"}},
	})
	home.Env = append(home.Env, "PHRASE=pa$word", "TOKEN=to$ken", "PLAIN=p", "PRICE=$5")
	got := outcomes(t, home, 1, "sync", "gemini")
	assert.Contains(t, got["inherited"].Proxy, "PHRASE")
	assert.Equal(t, "failed", got["withheld"].Action)
	assert.Contains(t, got["withheld"].Detail, home.Path(".openclaw/.env"))
	entries := synced(t, home, "gemini")
	assert.NotContains(t, entries, "withheld")
	assert.NotContains(t, entries["inherited"]["env"], "PHRASE")
	assert.Contains(t, entries["inherited"]["env"], "PLAIN")
	assert.Equal(t, []any{"c", "c"}, []any{entries["argument"]["command"], entries["harmless"]["command"]})

	assert.Equal(t, "failed", outcomes(t, home, 1, "sync", "gemini", "--via-proxy", "--dry-run")["withheld"].Action)
	home.OK("sync", "claude", "codex")
	home.Write(".openclaw/.env", "TOKEN='to$ken'\n")
	assert.NotEmpty(t, outcomes(t, home, 0, "sync", "gemini")["withheld"].Proxy)
}

func TestTheToolPolicyIsNotEscaped(t *testing.T) {
	home := newHome(t, nil)
	home.Write(harness.ConfigFile, `{tools: {deny: ["db__drop*"]}, mcp: {servers: {db: {command: "c"}, docs: {command: "c"}}}}`)
	entries := entriesIn(t, "claude", home.OK("export", "claude"))
	assert.Equal(t, harness.Binary(t), entries["db"]["command"])
	assert.Equal(t, "c", entries["docs"]["command"])
}

func TestNames(t *testing.T) {
	home := newHome(t, object{"my docs": object{"command": "a"}, "a b": object{"command": "b"}, "a-b": object{"command": "c"}, "@x/y.z": object{"command": "d"}})
	result := home.Run("export", "codex")
	assert.Equal(t, map[string]object{"my-docs": {"command": "a"}, "a-b": {"command": "c"}, "@x/y.z": {"command": "d"}}, entriesIn(t, "codex", result.Stdout))
	assert.Equal(t, 1, result.Exit)
	assert.Contains(t, result.Stderr, `a b: left out: its entry would be called a-b`)
}

func TestExportOfNothing(t *testing.T) {
	home := newHome(t, object{})
	assert.JSONEq(t, `{"mcpServers":{}}`, home.OK("export", "claude"))
	assert.Empty(t, strings.TrimSpace(home.OK("export", "codex")))
	assert.Contains(t, home.Fail("export", "cluade"), "did you mean claude?")
}
