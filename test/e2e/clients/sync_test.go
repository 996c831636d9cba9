package clients

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

// usersFiles are as people have them. Each has a server called mine, and the word "setting".
var usersFiles = map[string]string{
	"claude": "\uFEFF{\r\n\t\"setting\": 9007199254740993,\r\n\t\"history\": \"\\ud83d\",\r\n\t\"mcpServers\": {\"mine\": {\"command\": \"m\"}}\r\n}",
	"gemini": "// mine\n{\n  \"mcpServers\": {\n    /* why */\n    \"mine\": { \"command\": \"m\" } // last\n  },\n  \"setting\": 1.0\n}\n",
	"codex":  "# mine\nsetting = 'x' # why\n\n[mcp_servers.mine]\ncommand = \"m\"\n\n[tui]\n# the end",
}

func usersHome(t *testing.T, servers object) *harness.Home {
	home := newHome(t, servers)
	for runtime, text := range usersFiles {
		home.Write(files[runtime], text)
	}
	return home
}

func texts(home *harness.Home) map[string]string {
	all := map[string]string{}
	for runtime, file := range files {
		all[runtime] = home.Read(file)
	}
	return all
}

var twoServers = object{"a": object{"command": "first"}, "b": object{"url": "https://b.test/sse", "sslVerify": false}}

func TestSyncTwiceChangesNothingAndRemoveGivesTheSameBytes(t *testing.T) {
	for _, flags := range [][]string{{"sync"}, {"sync", "--via-proxy"}} {
		home := usersHome(t, twoServers)
		home.OK(flags...)
		once := texts(home)
		before, err := os.Stat(home.Path(files["codex"]))
		require.NoError(t, err)
		assert.Contains(t, home.OK(flags...), "Nothing was changed")
		after, err := os.Stat(home.Path(files["codex"]))
		require.NoError(t, err)
		assert.True(t, os.SameFile(before, after), "the file is not even rewritten")
		assert.Equal(t, once, texts(home))
		for runtime := range files {
			assert.Contains(t, once[runtime], `"proxy"`)
		}
		home.OK("sync", "--remove")
		assert.Equal(t, usersFiles, texts(home))
	}
}

func TestRemoveKeepsWhatOthersWroteMeanwhile(t *testing.T) {
	home := usersHome(t, twoServers)
	home.OK("sync")
	for _, file := range files {
		replaceIn(t, home, file, "setting", "changed")
	}
	home.Servers(object{"a": object{"command": "second", "cwd": "/d"}, "c": object{"command": "third"}})
	home.OK("sync")
	home.Write(harness.ConfigFile, "{broken")
	home.OK("sync", "--remove")
	for runtime, text := range texts(home) {
		assert.Equal(t, strings.Replace(usersFiles[runtime], "setting", "changed", 1), text)
	}
}

func TestRemoveLeavesNoTrace(t *testing.T) {
	home := newHome(t, twoServers)
	home.Write(files["claude"], `{"mcpServers": { }}`)
	home.OK("sync", "claude", "gemini", "codex")
	home.OK("sync", "--remove", "claude", "gemini")
	assert.Equal(t, `{"mcpServers": { }}`, home.Read(files["claude"]))
	assert.NoDirExists(t, home.Path(".gemini"))
	assert.Len(t, synced(t, home, "codex"), 2)
}

func TestSyncFollowsTheRegistry(t *testing.T) {
	home := newHome(t, object{"a": object{"command": "first"}, "b": object{"command": "b"}, "c": object{"command": "c"}, "d": object{"command": "d"}})
	home.OK("sync", "codex")
	replaceIn(t, home, files["codex"], `command = "first"`, `command = "first" # my note`)
	home.Servers(object{"a": object{"command": "second"}, "b": object{"command": "b", "enabled": false}, "d": object{"command": "d"}})
	report := outcomes(t, home, 0, "sync", "codex")
	assert.Equal(t, map[string]outcome{
		"a": {Name: "a", Action: "updated"}, "b": {Name: "b", Action: "removed", Detail: "disabled"},
		"c": {Name: "c", Action: "removed"}, "d": {Name: "d", Action: "unchanged"},
	}, report)
	assert.Equal(t, "[mcp_servers.a]\ncommand = \"second\" # my note\n\n[mcp_servers.d]\ncommand = \"d\"\n", home.Read(files["codex"]))

	home.OK("sync", "codex", "gemini", "--via-proxy")
	assert.Len(t, synced(t, home, "codex"), 1)
	assert.Equal(t, []any{"proxy", "--name-limit", "51"}, synced(t, home, "gemini")["clawmcp"]["args"])
}

func TestWithNoRuntimeOnlyInstalledClientsAreSynced(t *testing.T) {
	home := newHome(t, twoServers)
	assert.Contains(t, home.Fail("sync"), "seems to be installed")
	require.NoError(t, os.Chmod(home.Write("bin/claude", "#!/bin/sh\n"), 0o700))
	home.Write("elsewhere/auth.json", "{}")
	home.Env = append(home.Env, "PATH="+home.Path("bin"), "CODEX_HOME="+home.Path("elsewhere"))
	home.OK("sync")
	assert.Len(t, synced(t, home, "claude"), 2)
	assert.Len(t, entriesIn(t, "codex", home.Read("elsewhere/config.toml")), 2)
	assert.NoDirExists(t, home.Path(".gemini"))
}

func TestNoLiteralSecretIsCopiedOrShown(t *testing.T) {
	const secret = "hunter2-fake-pw"
	home := newHome(t, object{
		"env":    object{"command": "c", "env": object{"API_KEY": secret}},
		"uri":    object{"command": "c", "env": object{"DATABASE_URI": "postgres://u:" + secret + "@db.test/x"}},
		"arg":    object{"command": "c", "args": []string{"--token", secret}},
		"header": object{"url": "https://a.test", "headers": object{"X-Any": secret}},
		"query":  object{"url": "https://a.test?k=" + secret},
		"user":   object{"url": "https://u:" + secret + "@a.test"},
		"named":  object{"command": "c", "env": object{"API_KEY": "${API_KEY}"}},
	})
	home.Env = append(home.Env, "API_KEY="+secret)
	for _, runtime := range runtimes {
		assert.NotContains(t, home.OK("sync", runtime, "--dry-run")+home.OK("sync", runtime)+home.Read(files[runtime]), secret)
		assert.Len(t, synced(t, home, runtime), 7)
		assert.Equal(t, "c", synced(t, home, runtime)["named"]["command"])
		assert.Contains(t, home.OK("export", runtime), secret, "that is export's job")
	}
}

func TestDryRunShowsADiffAndWritesNothing(t *testing.T) {
	home := newHome(t, twoServers)
	const text = `{"primaryKey":"hunter2","mcpServers":{"mine":{"url":"https://m.test","type":"http","headers":{"X-Any":"hunter3"}}}}`
	home.Write(files["claude"], text)
	assert.Contains(t, home.OK("sync", "--dry-run"), "\n+      \"command\": \"first\"\n")
	assert.NoDirExists(t, home.Path(".openclaw/clawmcp"))

	home.OK("import")
	out := home.OK("sync", "--dry-run", "--adopt")
	assert.Contains(t, out, "\n-      \"url\": \"https://m.test\",\n")
	assert.NotContains(t, out, "hunter")
	assert.Equal(t, text, home.Read(files["claude"]))
}

func TestTheFileIsBackedUpAndKeepsItsLinkAndMode(t *testing.T) {
	home := newHome(t, twoServers)
	target := home.Write("dotfiles/claude.json", "{}")
	require.NoError(t, os.Chmod(target, 0o640))
	require.NoError(t, os.Symlink(target, home.Path(files["claude"])))
	backup := decode[struct{ Clients []struct{ Backup string } }](t, home.OK("sync", "--json")).Clients[0].Backup
	assert.Contains(t, home.Read("dotfiles/claude.json"), "first")
	for path, mode := range map[string]os.FileMode{target: 0o640, backup: 0o600} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm())
	}
	assert.Equal(t, "{}", home.Read(strings.TrimPrefix(backup, home.Dir)))
}

func TestAFileThatDoesNotParseIsLeftAlone(t *testing.T) {
	for _, c := range []struct{ runtime, text, want string }{
		{"claude", "{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{"claude", "{\n\"mcpServers\": []}", "line 2: mcpServers is a list"},
		{"claude", "[]", "line 1: the file holds a list"},
		{"claude", "\xff\xfe{\x00}\x00", "UTF-16"},
		{"claude", `{"a":` + strings.Repeat("[", 100_000), "nest deeper"},
		{"gemini", "{ // \"\n\"a\": \"//\",\n\"b\": 1,\n}", "line 4: this is not JSON"},
		{"gemini", "{\n\na: 1}", "line 3: this is not JSON"},
		{"codex", "a = 1\n[mcp_servers.x\n", "line 2"},
	} {
		home := usersHome(t, twoServers)
		home.Write(files[c.runtime], c.text)
		out := home.Fail("sync")
		assert.Contains(t, out, files[c.runtime]+": ")
		assert.Contains(t, out, c.want)
		for runtime, text := range texts(home) {
			if runtime == c.runtime {
				assert.Equal(t, c.text, text)
			} else {
				assert.Contains(t, text, "first", "the other clients are still synced")
			}
		}
	}
}

func TestTheUsersOwnEntryIsNeverOverwritten(t *testing.T) {
	home := usersHome(t, object{"mine": object{"command": "ours"}})
	for _, args := range [][]string{{"sync"}, {"sync", "--adopt"}} {
		assert.Equal(t, "conflict", outcomes(t, home, 1, args...)["mine"].Action)
	}
	home.OK("sync", "--remove")
	assert.Equal(t, usersFiles, texts(home))
}

func TestAnEntryEditedInTheClient(t *testing.T) {
	home := newHome(t, object{"a": object{"command": "first"}})
	home.OK("sync", "codex")
	const approval = "\n[mcp_servers.a.tools.read]\napproval_mode = \"approve\"\n"
	home.Write(files["codex"], home.Read(files["codex"])+approval)
	home.Servers(object{"a": object{"command": "second"}})
	home.OK("sync", "codex")
	assert.Equal(t, "[mcp_servers.a]\ncommand = \"second\"\n"+approval, home.Read(files["codex"]), "an added key stays")

	replaceIn(t, home, files["codex"], "second", "edited")
	for _, args := range [][]string{{"sync"}, {"sync", "--remove"}} {
		assert.Equal(t, "conflict", outcomes(t, home, 1, args...)["a"].Action)
		assert.Contains(t, home.Read(files["codex"]), "edited")
	}
	home.Servers(object{"a": object{"url": "https://a.test", "transport": "streamable-http"}})
	assert.Equal(t, []string{"tools"}, outcomes(t, home, 0, "sync", "--adopt")["a"].Dropped)
	assert.Equal(t, object{"url": "https://a.test"}, synced(t, home, "codex")["a"])
}

func TestAdopt(t *testing.T) {
	const text = `{"mcpServers": {"a": {"command": "a", "trust": true}, "my b": {"command": "b"}, "c": {"command": "c"}}, "x": 1}`
	home := newHome(t, object{})
	home.Write(files["gemini"], text)
	home.OK("import")
	home.OK("tools", "a", "--exclude", "drop")
	assert.Equal(t, "kept", outcomes(t, home, 0, "sync")["a"].Action)
	assert.Equal(t, text, home.Read(files["gemini"]))

	replaceIn(t, home, files["gemini"], `"command": "c"`, `"command": "changed"`)
	assert.Equal(t, "conflict", outcomes(t, home, 1, "sync", "--adopt")["c"].Action, "it is no longer what was imported")
	assert.Equal(t, map[string]object{
		"a":    {"type": "stdio", "command": "a", "excludeTools": []any{"drop"}, "trust": true},
		"my-b": {"type": "stdio", "command": "b"},
		"c":    {"command": "changed"},
	}, synced(t, home, "gemini"))

	replaceIn(t, home, files["gemini"], `"x": 1`, `"x": 2`)
	home.OK("sync", "--via-proxy")
	home.OK("sync", "--remove")
	assert.Equal(t, map[string]object{"a": {"command": "a", "trust": true}, "my b": {"command": "b"}, "c": {"command": "changed"}}, synced(t, home, "gemini"))
}

func TestAdoptViaProxyLeavesOneEntryAndCanBeUndone(t *testing.T) {
	home := usersHome(t, object{})
	home.OK("import")
	home.OK("sync", "--adopt", "--via-proxy")
	for _, text := range texts(home) {
		assert.NotContains(t, text, `"m"`)
		assert.Contains(t, text, `"proxy"`)
	}
	home.OK("sync", "--remove")
	assert.Equal(t, usersFiles, texts(home))
}

func TestSyncsAtOnceWriteEachEntryOnce(t *testing.T) {
	home := usersHome(t, twoServers)
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() { assert.Zero(t, home.Run("sync", "codex", "--via-proxy="+strconv.FormatBool(i%2 == 0)).Exit) })
	}
	group.Wait()
	home.OK("sync", "--remove")
	assert.Equal(t, usersFiles, texts(home))
}

func TestARecordOfAnotherVersionIsRefused(t *testing.T) {
	home := newHome(t, twoServers)
	home.OK("sync", "claude")
	records, _ := filepath.Glob(home.Path(".openclaw/clawmcp/clients/*/record.json"))
	require.Len(t, records, 1)
	record := strings.TrimPrefix(records[0], home.Dir)
	replaceIn(t, home, record, `"version":1`, `"version":2`)
	assert.Contains(t, home.Fail("sync", "claude"), "format version 2")
	assert.Contains(t, home.Fail("sync", "--remove"), "format version 2")
	assert.Contains(t, home.Read(record), `"version":2`)
}

func TestDoctorReportsDrift(t *testing.T) {
	server := object{"command": harness.Fixture(t)}
	home := newHome(t, object{"a": server, "b": server})
	home.OK("sync", "claude", "codex", "--agent", "ops")
	home.OK("sync", "gemini", "--via-proxy")
	assert.NotContains(t, home.OK("doctor"), "drifted")

	home.Servers(object{"a": object{"command": harness.Fixture(t), "args": []string{"-tools=1"}}, "c": server})
	home.Write(files["codex"], "[")
	before := texts(home)
	out := home.OK("doctor")
	for _, want := range []string{
		"Claude Code has drifted", "a is out of date", "b should be gone", "c is missing", "clawmcp sync claude --agent ops",
		"cannot tell whether Codex", "line 1",
	} {
		assert.Contains(t, out, want)
	}
	assert.NotContains(t, out, "Gemini", "the proxy's entry does not go stale")
	assert.Equal(t, before, texts(home))
}
