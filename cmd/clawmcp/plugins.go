package main

import (
	"github.com/clawmcp/clawmcp/plugins/stdio"
	"github.com/clawmcp/clawmcp/sdk"
)

// builtIn returns the plugin that the host means by id, one of [plugins.BuiltIn].
func builtIn(id string) (sdk.Plugin, bool) {
	plugin, ok := map[string]sdk.Plugin{
		"transport-stdio": {Transport: stdio.Transport{}},
	}[id]
	return plugin, ok
}
