package main

import (
	"testing"

	"github.com/clawmcp/clawmcp/sdk/plugintest"
)

func TestContract(t *testing.T) {
	plugintest.Projection(t, plugintest.Build(t, "."), `{
  "mcpServers": {
    // added by hand
    "mine": { "command": "my-server" }
  }
}`)
}
