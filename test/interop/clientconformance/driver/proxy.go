package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// A plainClient talks to the proxy on stdio in the legacy era. It knows nothing of
// headers, request metadata or multi-round results, so all that the suite sees of them is clawmcp's work.
type plainClient struct {
	out    *json.Encoder
	in     *json.Decoder
	lastID int
}

type request struct {
	method string
	params object
}

// A listing is the answer to any of the list requests.
type listing struct {
	Tools, Prompts []struct{ Name string }
	Resources      []struct{ URI string }
}

// useEverythingThroughProxy lists all that the server has, then uses all of it at once on one connection.
func (u user) useEverythingThroughProxy(revision string) error {
	if _, err := u.run("configure", "suite", "--protocol", revision); err != nil {
		return err
	}
	cmd := u.command("proxy", "--server", "suite", "--no-prefix")
	cmd.Stderr = os.Stderr
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return err
	}
	c := &plainClient{out: json.NewEncoder(stdin), in: json.NewDecoder(io.TeeReader(stdout, os.Stdout))}
	err := c.useEverything()
	stdin.Close()
	return errors.Join(err, cmd.Wait())
}

func (c *plainClient) useEverything() error {
	var listed listing
	if err := cmp.Or(
		c.ask(&listed, request{"initialize", object{
			"protocolVersion": "2025-11-25",
			"clientInfo":      object{"name": "driver", "version": "1"},
			"capabilities":    object{"roots": object{}, "sampling": object{}, "elicitation": object{}},
		}}),
		c.out.Encode(object{"jsonrpc": "2.0", "method": "notifications/initialized"}),
		c.ask(&listed, request{"tools/list", object{}}, request{"prompts/list", object{}}, request{"resources/list", object{}}),
	); err != nil {
		return err
	}
	var uses []request
	for _, tool := range listed.Tools {
		uses = append(uses, request{"tools/call", object{"name": tool.Name, "arguments": object{"region": "us-west1"}}})
	}
	for _, prompt := range listed.Prompts {
		uses = append(uses, request{"prompts/get", object{"name": prompt.Name}})
	}
	for _, resource := range listed.Resources {
		uses = append(uses, request{"resources/read", object{"uri": resource.URI}})
	}
	return c.ask(new(listing), uses...)
}

// ask sends requests together and decodes each result into listed. Meanwhile it says yes to any question.
func (c *plainClient) ask(listed *listing, requests ...request) error {
	for _, r := range requests {
		c.lastID++
		if err := c.out.Encode(object{"jsonrpc": "2.0", "id": c.lastID, "method": r.method, "params": r.params}); err != nil {
			return err
		}
	}
	for open := len(requests); open > 0; {
		m := struct {
			ID, Error json.RawMessage
			Method    string
			Result    *listing
		}{Result: listed}
		err := c.in.Decode(&m)
		switch {
		case err != nil:
		case m.Error != nil:
			err = fmt.Errorf("the proxy answered %s", m.Error)
		case m.Method == "":
			open--
		case m.ID != nil:
			err = c.out.Encode(object{"jsonrpc": "2.0", "id": m.ID, "result": object{"action": "accept", "content": object{"confirmed": true}}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
