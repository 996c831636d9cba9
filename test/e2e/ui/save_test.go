package ui

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/test/harness"
)

const authored = `// mine
{
  mcp: {
    servers: {
      // the first
      'a.b': {
        command: 'first', // found on PATH
        args: ['--token', 'fake-arg-4711', 'eu'],
        env: { API_KEY: 'fake-env-4711', HOME_TOKEN: '${HOME_TOKEN}', PORT: 80 },
        big: 9007199254740993,
      },
      docs: {
        url: 'https://me:fake-pw-4711@docs.test/mcp?key=fake-query-4711',
        headers: { Authorization: 'Bearer fake-header-4711' },
        auth: 'oauth',
        oauth: { scope: 'read', redirectUrl: 'http://127.0.0.1:1/back' },
      },
    },
  },
}
`

type section struct{ Text, Revision string }

func start(t *testing.T, config string) (*harness.Home, *harness.UI, section) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "HOME_TOKEN=fake-variable-4711")
	home.Write(harness.ConfigFile, config)
	ui, loaded := home.UI(), section{}
	ui.OK("section/read", object{}, &loaded)
	return home, ui, loaded
}

func (s section) with(from, to string) object {
	return object{"text": strings.Replace(s.Text, from, to, 1), "revision": s.Revision}
}

func TestNoAnswerHoldsASecret(t *testing.T) {
	_, ui, loaded := start(t, authored)
	for _, body := range []string{
		loaded.Text, ui.Send(ui.Request("GET", "/api/state", "")).Body,
		ui.Post("server/form", object{"server": "a.b"}).Body, ui.Post("server/form", object{"server": "docs"}).Body,
	} {
		assert.Regexp(t, `docs\.test|first`, body)
		assert.NotContains(t, body, "fake-")
	}
}

func TestSaveChangesOnlyWhatWasEdited(t *testing.T) {
	windows := "\uFEFF" + strings.ReplaceAll(authored, "\n", "\r\n")
	for name, config := range map[string]string{"plain": authored, "BOM and CRLF": windows} {
		t.Run(name, func(t *testing.T) {
			home, ui, loaded := start(t, config)
			ui.OK("section/save", loaded.with("", ""), nil)
			assert.Equal(t, config, home.Read(harness.ConfigFile))
			ui.OK("section/save", loaded.with(`"eu"`, `"us"`), &loaded)
			ui.OK("section/save", loaded.with(`/mcp?`, `/v2?`), nil)
			assert.Equal(t, strings.NewReplacer("'eu'", "'us'", "/mcp?", "/v2?").Replace(config), home.Read(harness.ConfigFile))
		})
	}
}

func TestInvalidTextSavesNothingAndNamesItsLine(t *testing.T) {
	home, ui, loaded := start(t, authored)
	for _, c := range []struct{ from, to, line, message string }{
		{`"first",`, `"first"`, `"args"`, "expected"},
		{`"eu"`, `7`, `7`, `mcp.servers["a.b"].args.2 must be a string`},
		{`"auth": "oauth"`, `"auth": "magic"`, `"auth"`, `must be "oauth"`},
		{`"servers"`, `"severs": 1, "servers"`, `"severs"`, "did you mean servers?"},
		{`"docs"`, `"a.b" `, `"a.b" :`, "here twice"},
		{`"docs"`, `'a.b' /* JSON5 */`, `'a.b'`, "here twice"},
		{`"docs"`, `"renamed"`, `"renamed"`, "no stored secret matches"},
		{loaded.Text, `[]`, `[`, "must be an object"},
		{loaded.Text, ``, ``, ""},
	} {
		input := loaded.with(c.from, c.to)
		for _, call := range []string{"section/check", "section/save"} {
			var answer struct {
				Problems []struct {
					Line    int
					Message string
				}
			}
			reply := ui.Post(call, input)
			require.NoError(t, json.Unmarshal([]byte(reply.Body), &answer))
			require.Len(t, answer.Problems, 1, reply.Body)
			line := strings.Split(input["text"].(string), "\n")[answer.Problems[0].Line-1]
			assert.True(t, strings.HasPrefix(strings.TrimSpace(line), c.line), "%s is at %q", reply.Body, line)
			assert.Contains(t, answer.Problems[0].Message, c.message)
			assert.Equal(t, call == "section/save", reply.Status != http.StatusOK)
		}
	}
	assert.Equal(t, authored, home.Read(harness.ConfigFile))
	assert.Contains(t, ui.Post("section/check", loaded.with(`"eu"`, `"eu" // why`)).Body, `"comments":true`)
}

func TestSaveOverANewerEditIsRefusedAndCanBeMerged(t *testing.T) {
	home, ui, loaded := start(t, authored)
	home.OK("config", "set", "mcp.servers.docs.headers.Authorization", "Bearer fake-rotated-4711") // masked, it looks the same
	home.OK("set", "late", `{"command": "late"}`)
	theirs, mine := home.Read(harness.ConfigFile), loaded.with(`"eu"`, `"us"`)
	assert.Equal(t, http.StatusConflict, ui.Post("section/save", mine).Status)
	assert.Equal(t, theirs, home.Read(harness.ConfigFile))

	ui.OK("section/merge", object{"base": loaded.Text, "text": mine["text"]}, &loaded)
	assert.Equal(t, theirs, home.Read(harness.ConfigFile))
	ui.OK("section/save", loaded.with("", ""), nil)
	assert.Equal(t, strings.Replace(theirs, "'eu'", "'us'", 1), home.Read(harness.ConfigFile))
}

func TestOfRacingSavesOneWins(t *testing.T) {
	home, ui, loaded := start(t, authored)
	winners := make(chan string, 4)
	var racing sync.WaitGroup
	for _, word := range []string{"one", "two", "three", "four"} {
		racing.Go(func() {
			if ui.Post("section/save", loaded.with(`"eu"`, `"`+word+`"`)).Status == http.StatusOK {
				winners <- word
			}
		})
	}
	racing.Wait()
	require.Len(t, winners, 1)
	assert.Equal(t, strings.Replace(authored, "'eu'", "'"+<-winners+"'", 1), home.Read(harness.ConfigFile))
}

func TestFormChangesOnlyWhatWasEdited(t *testing.T) {
	home, ui, _ := start(t, authored)
	edited := func(server, field, from, to string) (filled object) {
		ui.OK("server/form", object{"server": server}, &filled)
		form := filled["form"].(object)
		form[field] = strings.Replace(form[field].(string), from, to, 1)
		return filled
	}
	stale := edited("a.b", "command", "first", "second")
	ui.OK("server/save", edited("a.b", "args", "eu", "us"), nil)
	ui.OK("server/save", edited("a.b", "env", "${HOME_TOKEN}", "${OTHER_TOKEN}"), nil)
	ui.OK("server/save", edited("docs", "scope", "read", ""), nil)
	want := strings.NewReplacer("'eu'", "'us'", "${HOME_", "${OTHER_", "scope: 'read', ", "").Replace(authored)
	assert.Equal(t, want, home.Read(harness.ConfigFile))

	assert.Equal(t, http.StatusConflict, ui.Post("server/save", stale).Status)
	assert.Equal(t, "line 3 of the environment must be KEY=value", ui.Refusal("server/save", edited("a.b", "env", "PORT=80", "PORT 80")))
	assert.Contains(t, ui.Refusal("server/save", edited("docs", "requestTimeout", "", "NaN")), "seconds above 0")
	assert.Contains(t, ui.Refusal("server/save", edited("docs", "url", "https", "ftp")), "must be an http")
	assert.Contains(t, ui.Refusal("server/save", object{"server": "docs", "form": object{"command": "x"}}), "already exists")
	assert.Equal(t, want, home.Read(harness.ConfigFile))

	home.OK("set", "script", `{"command": "sh", "args": ["-c", "one\ntwo"]}`)
	assert.Contains(t, ui.Refusal("server/form", object{"server": "script"}), "edit it as JSON")
}

func TestReadOnlyConfigIsSaidAndKept(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.Env = append(home.Env, "OPENCLAW_NIX_MODE=1")
	home.Write(harness.ConfigFile, authored)
	ui := home.UI()
	assert.Contains(t, stateOf(ui).ReadOnly, "OPENCLAW_NIX_MODE")
	assert.Contains(t, ui.Refusal("server/enable", object{"server": "docs", "enabled": false}), "read-only")
	assert.Equal(t, authored, home.Read(harness.ConfigFile))
}

func TestStateWaitsForTheNextChange(t *testing.T) {
	home, ui, _ := start(t, authored)
	first, next := stateOf(ui), make(chan state)
	go func() {
		var now state
		defer func() { next <- now }()
		ui.State(first.Version, &now)
	}()
	home.OK("unset", "docs")
	assert.Len(t, (<-next).Servers, 1)
}
