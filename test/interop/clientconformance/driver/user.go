package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"github.com/creack/pty"
)

// patience is how often the user logs in before giving up. clawmcp never starts a login by itself.
const patience = 3

// A user runs clawmcp in a home of their own.
type user struct {
	binary string
	env    []string
}

func (u user) command(args ...string) *exec.Cmd {
	fmt.Println("$ clawmcp", strings.Join(args, " "))
	cmd := exec.Command(u.binary, args...)
	cmd.Env = u.env
	return cmd
}

func (u user) run(args ...string) (string, error) {
	output, err := u.command(args...).CombinedOutput()
	fmt.Print(string(output))
	return string(output), err
}

// runPressingEnter runs a command on a terminal, and takes the default for each question.
func (u user) runPressingEnter(args ...string) error {
	cmd := u.command(args...)
	terminal, err := pty.Start(cmd)
	if err != nil {
		return err
	}
	defer terminal.Close()
	_, err = terminal.WriteString(strings.Repeat("\n", 20))
	_, _ = io.Copy(os.Stdout, terminal) // ends in an error when the command exits
	return errors.Join(err, cmd.Wait())
}

// authorize calls the server's tool, and logs in whenever clawmcp says to.
func (s scenario) authorize(u user, add []string) error {
	spare, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer spare.Close() // with its port taken, login prints the URL and leaves the rest to --code
	add = append(add, "--auth", "oauth", "--oauth-redirect-url", "http://"+spare.Addr().String()+"/callback",
		"--oauth-client-metadata-url", "https://conformance-test.local/client-metadata.json")
	if s.ClientID != "" {
		add = append(add, "--oauth-client-id", s.ClientID, "--oauth-client-secret", "${CLIENT_SECRET}")
	}
	if _, err := u.run(add...); err != nil {
		return err
	}
	for logins := 0; ; logins++ {
		output, err := u.run("call", "suite.test-tool")
		if err == nil || logins == patience || !strings.Contains(output, "`clawmcp login suite`") {
			return err
		}
		if err := u.logIn(); err != nil {
			return err
		}
	}
}

func (u user) logIn() error {
	output, err := u.run("login", "suite") // fails either way, but prints a URL if only the port is at fault
	for lines := bufio.NewScanner(strings.NewReader(output)); lines.Scan(); {
		if request, err := http.NewRequest(http.MethodGet, lines.Text(), nil); err == nil && request.URL.Scheme == "http" {
			response, err := http.DefaultTransport.RoundTrip(request)
			if err != nil {
				return err
			}
			response.Body.Close()
			_, err = u.run("login", "suite", "--code", response.Header.Get("Location"))
			return err
		}
	}
	return errors.Join(err, errors.New("login printed no URL"))
}
