package cli

import (
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"

	"github.com/clawmcp/clawmcp/host/oauth"
	"github.com/clawmcp/clawmcp/host/plugins"
	"github.com/clawmcp/clawmcp/host/redact"
	"github.com/clawmcp/clawmcp/host/term"
)

// An app is what every command shares. Whatever is costly is made on first use.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// out and errOut are stdout and stderr with colour, tables and progress.
	out, errOut *term.Screen
	// redactor knows every secret that this process has read.
	redactor *redact.Redactor
	// log writes to stderr, redacted: warnings, and everything with --verbose.
	log hclog.Logger
	// tokens is the OAuth credential store.
	tokens func() (*oauth.Store, error)

	profile                      string
	dev, verbose, noColour, json bool

	// plugins returns this process's plugin host, which is closed when the command ends.
	plugins func() (*plugins.Host, error)

	cleanups []func()
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, out: term.New(stdout), errOut: term.New(stderr), redactor: redact.New()}
	a.log = hclog.New(&hclog.LoggerOptions{Level: hclog.Warn, Output: logWriter{a}, DisableTime: true})
	a.tokens = sync.OnceValues(a.openTokens)
	a.plugins = sync.OnceValues(a.openPlugins)
	return a
}

func (a *app) applyGlobalFlags() error {
	if a.dev {
		if a.profile != "" && a.profile != "dev" {
			return errors.New("--dev means --profile dev; give only one of the two")
		}
		a.profile = "dev"
	}
	if a.verbose {
		a.log.SetLevel(hclog.Debug)
	}
	if a.noColour {
		a.out.Colour, a.errOut.Colour = false, false
	}
	return nil
}

func (a *app) setLogLevel(name string) error {
	level := hclog.LevelFromString(strings.NewReplacer("silent", "off", "fatal", "off").Replace(name))
	if level == hclog.NoLevel {
		return errors.New("the choices are silent, fatal, error, warn, info, debug and trace")
	}
	a.log.SetLevel(level)
	return nil
}

// atExit runs cleanup when the command has ended, last in first out.
func (a *app) atExit(cleanup func()) { a.cleanups = append(a.cleanups, cleanup) }

func (a *app) close() {
	for _, cleanup := range slices.Backward(a.cleanups) {
		cleanup()
	}
}
