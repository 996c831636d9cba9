// Command driver lets the official conformance suite test clawmcp as a client.
//
// It plays a user who runs the binary's commands, and speaks to the suite's MCP servers only
// through them. The suite gives it the server's URL after the binary's path.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

type object = map[string]any

// A scenario is what the suite asks for.
type scenario struct {
	name, revision, url string

	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	ToolCalls    []struct {
		Name      string
		Arguments json.RawMessage
	}
}

func main() {
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "driver:", err)
		os.Exit(1)
	}
}

func run(binary, url string) error {
	s := scenario{name: os.Getenv("MCP_CONFORMANCE_SCENARIO"), revision: os.Getenv("MCP_CONFORMANCE_PROTOCOL_VERSION"), url: url}
	if context := os.Getenv("MCP_CONFORMANCE_CONTEXT"); context != "" {
		if err := json.Unmarshal([]byte(context), &s); err != nil {
			return err
		}
	}
	// The suite starts all scenarios at once, and one of them measures time: it gets the machine to itself.
	turn := flock.New(filepath.Join(os.Getenv("HOME"), "turn.lock"))
	take := turn.RLock
	if s.name == "sse-retry" {
		take = turn.Lock
	}
	if err := take(); err != nil {
		return err
	}
	defer turn.Close()
	home, err := os.MkdirTemp(os.Getenv("HOME"), "scenario")
	if err != nil {
		return err
	}
	return s.play(user{binary: binary, env: []string{"HOME=" + home, "CLIENT_SECRET=" + s.ClientSecret}})
}

func (s scenario) play(u user) error {
	add := []string{"add", "suite", "--url", s.url, "--transport", "streamable-http", "--no-probe"}
	if strings.HasPrefix(s.name, "auth/") {
		return s.authorize(u, add)
	}
	if _, err := u.run(add...); err != nil {
		return err
	}
	switch s.name {
	case "initialize", "json-schema-ref-no-deref":
		_, err := u.run("probe", "suite")
		return err
	case "tools_call":
		_, err := u.run("call", "suite.add_numbers", "a=5", "b=3")
		return err
	case "sse-retry":
		_, err := u.run("call", "suite.test_reconnection")
		return err
	case "elicitation-sep1034-client-defaults":
		return u.runPressingEnter("call", "suite.test_client_elicitation_defaults")
	case "http-custom-headers":
		var failures []error
		for _, call := range s.ToolCalls {
			_, err := u.run("call", "suite."+call.Name, "--args", string(call.Arguments))
			failures = append(failures, err)
		}
		return errors.Join(failures...)
	case "request-metadata", "sep-2322-client-request-state", "http-standard-headers", "http-invalid-tool-headers":
		return u.useEverythingThroughProxy(s.revision)
	}
	return errors.New("this scenario is not one that a requirement set scores")
}
