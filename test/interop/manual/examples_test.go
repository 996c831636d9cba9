//go:build interop && linux

// Package manual runs the manual's examples: each page in a home of its own, from top to bottom.
package manual

import (
	"bufio"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/sdk/json5"
	"github.com/clawmcp/clawmcp/test/harness"
	"github.com/clawmcp/clawmcp/test/provider"
)

var (
	runsClawmcp = regexp.MustCompile(`(^|[ (])clawmcp [a-z-]`)
	command     = regexp.MustCompile(`^clawmcp (?:--profile \S+ )?(?:mcp )?(\w+)`)
)

func TestExamples(t *testing.T) {
	var lines []string
	for _, page := range harness.Manual(t) {
		for _, block := range page.Blocks {
			lines = append(lines, shellLines(block)...)
		}
		t.Run(strings.TrimSuffix(path.Base(page.Name), ".md"), func(t *testing.T) {
			t.Parallel()
			r := newReader(t, page.Name)
			for _, block := range page.Blocks {
				for _, line := range shellLines(block) {
					r.run(line)
				}
				if strings.HasPrefix(block.Language, "json") {
					newReader(t, page.Name).load(block.Text)
				}
			}
			r.checkStored()
		})
	}
	for line := range notRun {
		assert.Contains(t, lines, line, "an excuse is left for a line that has gone")
	}
}

// shellLines are a block's commands, less their comments.
func shellLines(block harness.Block) (lines []string) {
	for line := range strings.Lines(block.Text) {
		if line, _, _ = strings.Cut(" "+line, " # "); block.Language == "sh" && strings.TrimSpace(line) != "" {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

// run carries out a line that has clawmcp in it or sets a variable. Others, such as make and sudo, are not for a test to run.
func (r *reader) run(line string) {
	if strings.HasPrefix(line, "export ") {
		r.exports += line + "\n"
	}
	if !runsClawmcp.MatchString(line) || notRun[line] != "" {
		return
	}
	r.t.Log(line)
	line = r.rewrite(line)
	if verb := command.FindStringSubmatch(line); verb != nil && !strings.ContainsAny(line, "|>") {
		words := strings.Split(r.shell(`printf '%s\0' `+line), "\x00")
		r.start(verb[1], words[1:len(words)-1])
		return
	}
	require.Regexp(r.t, `^(clawmcp|claude) `, line, "a test may not run just any program; swap it, or list the line in notRun")
	r.shell(line)
	if _, rest, saved := strings.Cut(line, " -- clawmcp "); saved { // the client starts it later
		r.run("clawmcp " + rest)
	}
}

func (r *reader) shell(line string) string {
	result := r.Wait(r.Program("bash", "-euo", "pipefail", "-c", r.exports+line))
	require.Zero(r.t, result.Exit, "%s\n%s%s", line, result.Stdout, result.Stderr)
	return result.Stdout
}

// start runs one command. One that does not end by itself is seen to work, and then stopped.
func (r *reader) start(verb string, args []string) {
	r.Env = strings.Split(strings.TrimSuffix(r.shell("env -0"), "\x00"), "\x00")
	switch verb {
	case "login":
		r.logIn(args)
	case "proxy", "serve":
		p := r.Start(args...)
		r.useServer(p, args)
		r.stop(p)
	case "ui":
		p := r.Start(args...)
		address, err := bufio.NewReader(p.Out).ReadString('\n')
		require.NoError(r.t, err)
		assert.Contains(r.t, provider.Visit(r.t, strings.TrimSpace(address)), "<title>")
		r.stop(p)
	default:
		r.OK(args...)
	}
}

func (r *reader) useServer(p *harness.Process, args []string) {
	client := &harness.Client{}
	if slices.Contains(args, "--http") {
		listening := regexp.MustCompile(`Listening on (\S+) (?:with the bearer token in (.*)|.*)\n`)
		harness.Eventually(r.t, "it to listen", func() bool { return listening.MatchString(p.Log()) || p.Exited() })
		require.False(r.t, p.Exited())
		said := listening.FindStringSubmatch(p.Log())
		if p.URL = said[1]; said[2] != "" {
			client.Token = strings.TrimSpace(r.shell("cat '" + said[2] + "'"))
		}
	}
	p.Connect(client)
	// The first list may be short, while the servers start.
	harness.Eventually(r.t, "some tools", func() bool { return len(client.Tools()) > 0 })
	if slices.Contains(client.Tools(), "conversations_list") {
		answer := client.Call("conversations_list", `{}`)
		assert.Contains(r.t, string(answer.Result), conversation)
	}
}

func (r *reader) stop(p *harness.Process) {
	require.NoError(r.t, p.Process.Signal(syscall.SIGTERM))
	assert.Zero(r.t, p.Exit())
}

// logIn plays the browser. For --code it first begins the login that the line is to finish.
func (r *reader) logIn(args []string) {
	r.OK("configure", args[1], "--oauth-redirect-url", "http://"+harness.FreeAddress(r.t)+"/oauth/callback")
	code := slices.Index(args, "--code")
	if code < 0 {
		provider.LogIn(r.t, r.Home, args[1])
		return
	}
	login := provider.Begin(r.t, r.Command(args[:code]...))
	args[code+1] = provider.Approve(r.t, login.URL)
	r.OK(args...)
	assert.Zero(r.t, login.Wait().Exit)
}

// load parses a sample. It reads one that is a config, and starts each clawmcp in one that is a client's.
func (r *reader) load(sample string) {
	root, err := json5.Parse([]byte(sample))
	require.NoError(r.t, err, sample)
	if slices.ContainsFunc([]string{"mcp", "gateway", "tools", "agents"}, func(key string) bool { return root.Get(key).Is(json5.Object) }) {
		r.Write(harness.ConfigFile, r.rewrite(sample))
		result := r.Run("doctor", "--json") // it connects to nothing
		assert.Zero(r.t, result.Exit, "%s%+v", sample, result)
		assert.Empty(r.t, result.Stderr, sample)
	}
	var client struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	require.NoError(r.t, json.Unmarshal([]byte(r.rewrite(string(root.JSON()))), &client))
	for _, entry := range client.MCPServers {
		if entry.Command == "clawmcp" {
			r.start(command.FindStringSubmatch("clawmcp " + strings.Join(entry.Args, " "))[1], entry.Args)
		}
	}
}
