package plugintest

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/clawmcp/clawmcp/sdk"
)

// A flawed projector is right but for the one fault that it names.
type flawed struct {
	sdk.JSONFile
	fault string
}

func (f flawed) Describe(context.Context) (sdk.Client, error) {
	if f.fault == "the client is described" {
		return sdk.Client{}, nil
	}
	return sdk.Client{Title: "Flawed", Section: f.Section, Files: []string{"f"}}, nil
}

func (f flawed) Project(_ context.Context, servers []sdk.Server) ([]sdk.Projection, error) {
	return sdk.ProjectEach(servers, func(s sdk.Server) (_ any, _ []string, err error) {
		switch f.fault {
		case "a proxy entry is accepted":
			err = errors.New("no")
		case "no setting is dropped in silence":
			s.Cwd = ""
		case "variables and plain text stay apart":
		default:
			s, err = s.Respell(sdk.Spelling{Reference: "%%%s%%"})
		}
		return map[string]any{"all": []any{s.Transport, s.Command, s.Args, s.Env, s.Cwd, s.URL, s.Headers,
			s.ConnectTimeout.Seconds(), s.RequestTimeout.Seconds(), s.Include, s.Exclude}}, nil, err
	})
}

func (f flawed) Edit(ctx context.Context, file []byte, changes []sdk.Entry) ([]byte, error) {
	switch f.fault {
	case "entries read back":
		changes = changes[:1]
	case "the rest of a file is kept":
		file = append(file, '\n')
	case "a broken file is refused by line":
		file = nil
	}
	return f.JSONFile.Edit(ctx, file, changes)
}

func TestEachProjectionCheckCatchesItsFault(t *testing.T) {
	file := sdk.JSONFile{Section: "servers"}
	for _, check := range projectionChecks([]string{"{\n  \"a\": 1 // kept\n}\n"}) {
		assert.NoError(t, check.run(t.Context(), flawed{file, ""}), check.name)
		assert.Error(t, check.run(t.Context(), flawed{file, check.name}), check.name)
	}
}
