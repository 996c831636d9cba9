// Package stdio is the transport for servers that run as local commands.
package stdio

import (
	"context"
	"io"

	"github.com/clawmcp/clawmcp/sdk"
)

// Transport starts a server's command and speaks to it on stdin and stdout.
type Transport struct{}

// Connect implements [sdk.Transport].
func (Transport) Connect(_ context.Context, target sdk.Target, stderr io.Writer) (sdk.Conn, error) {
	return sdk.Spawn(target, stderr)
}
