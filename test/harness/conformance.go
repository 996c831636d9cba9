package harness

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// A Conformance is one run of a requirement set of the official conformance suite.
type Conformance struct {
	Result
	// Scored names the scenarios that the set requires.
	Scored []string
	// Scenarios holds what each scenario that ran has left, scored or not.
	Scenarios map[string]Scenario
}

// A Scenario is the suite's checks and, in a client run, what the client printed.
type Scenario struct {
	Checks []Check
	Output string
}

// A Check is one finding of the suite.
type Check struct{ ID, Name, Status, Description, ErrorMessage string }

// RunConformance runs the "client" or "server" set of a protocol revision, with
// "--command" or "--url" and its value as the target.
func (h *Home) RunConformance(side, revision string, target ...string) *Conformance {
	h.t.Helper()
	out := h.t.TempDir()
	args := append([]string{side, "--requirements", revision, "-o", out}, target...)
	run := &Conformance{Result: h.Wait(h.Program(Tool(h.t, "conformance"), args...)), Scenarios: map[string]Scenario{}}

	var sets map[string]yaml.Node
	text, err := os.ReadFile(filepath.Join(ToolsDir(), "node_modules/@modelcontextprotocol/conformance/requirements", revision+".yaml"))
	require.NoError(h.t, err)
	require.NoError(h.t, yaml.Unmarshal(text, &sets))
	for _, name := range sets[side].Content {
		run.Scored = append(run.Scored, name.Value)
	}

	folder := regexp.MustCompile(`^(.+)-\d{4}-\d\d-\d\dT[^/]+/checks\.json$`)
	require.NoError(h.t, fs.WalkDir(os.DirFS(out), ".", func(path string, _ fs.DirEntry, err error) error {
		if match := folder.FindStringSubmatch(path); match != nil {
			run.Scenarios[strings.TrimPrefix(match[1], side+"-")] = readScenario(h.t, filepath.Join(out, filepath.Dir(path)))
		}
		return err
	}))
	return run
}

func readScenario(t testing.TB, dir string) (scenario Scenario) {
	text, err := os.ReadFile(filepath.Join(dir, "checks.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &scenario.Checks))
	for _, name := range []string{"stdout.txt", "stderr.txt"} {
		text, _ := os.ReadFile(filepath.Join(dir, name)) // a server run has neither
		scenario.Output += string(text)
	}
	return scenario
}

// Shortfalls lists all that keeps a run from counting as a pass. The suite's own verdict is not
// enough, since it ticks some scenarios in which nothing happened. So each scored scenario must have
// run, with no failure or warning, and have passed every check that it passed in control: a run
// of the same set against the official Go SDK.
func (c *Conformance) Shortfalls(control *Conformance) (shortfalls []string) {
	add := func(format string, args ...any) { shortfalls = append(shortfalls, fmt.Sprintf(format, args...)) }
	if c.Exit != 0 || control.Exit != 0 {
		add("the suite exited with %d, and with %d for the control", c.Exit, control.Exit)
	}
	for _, name := range c.Scored {
		scenario, before := c.Scenarios[name], len(shortfalls)
		for _, check := range scenario.Checks {
			if check.Status == "FAILURE" || check.Status == "WARNING" {
				add("%s: %s %s: %s %s", name, check.Status, check.ID, check.Description, check.ErrorMessage)
			}
		}
		passed, expected := scenario.passed(), control.Scenarios[name].passed()
		if len(expected) == 0 {
			add("%s: the control passed no check", name)
		}
		for _, check := range expected {
			if !slices.Contains(passed, check) {
				add("%s: the control passed %s, and this run did not", name, check)
			}
		}
		if len(shortfalls) > before && scenario.Output != "" {
			add("%s printed:\n%s", name, scenario.Output)
		}
	}
	return shortfalls
}

// passed tells checks apart by name too, as one id can stand for several.
func (s Scenario) passed() (checks []string) {
	for _, check := range s.Checks {
		if check.Status == "SUCCESS" {
			checks = append(checks, check.ID+" ("+check.Name+")")
		}
	}
	slices.Sort(checks)
	return slices.Compact(checks)
}

// RequirePass fails the test unless the set has that many scored scenarios and the run has no [Conformance.Shortfalls].
func (c *Conformance) RequirePass(t testing.TB, control *Conformance, scenarios int) {
	t.Helper()
	require.Len(t, c.Scored, scenarios)
	if shortfalls := c.Shortfalls(control); len(shortfalls) > 0 {
		require.FailNow(t, "conformance falls short", strings.Join(shortfalls, "\n"))
	}
	t.Logf("%d of %d scenarios pass", scenarios, scenarios)
}
