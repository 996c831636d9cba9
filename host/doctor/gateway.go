package doctor

import (
	"context"
	"time"

	"github.com/clawmcp/clawmcp/host/gateway"
)

const gatewayTimeout = 30 * time.Second

// Gateway connects as serve would, but asks only to read. A failure is
// only a warning, as the servers do without the Gateway.
func Gateway(resolve func(context.Context) (gateway.Endpoint, error), version string) Check {
	return func(ctx context.Context) []Finding {
		ctx, cancel := context.WithTimeout(ctx, gatewayTimeout)
		defer cancel()
		endpoint, err := resolve(ctx)
		var hello gateway.Hello
		if err == nil {
			hello, err = greet(ctx, gateway.Dialer{Endpoint: endpoint, Scopes: []string{gateway.ScopeRead}, Version: version})
		}
		if err == nil {
			return []Finding{found(Info, "", "serve can reach the Gateway: OpenClaw %s at %s", hello.Version, endpoint)}
		}
		return []Finding{found(Warning, "", "serve would not work: %s", err)}
	}
}

func greet(ctx context.Context, dialer gateway.Dialer) (gateway.Hello, error) {
	conn, err := dialer.Dial(ctx)
	if err != nil {
		return gateway.Hello{}, err
	}
	defer conn.Close()
	_, err = conn.Call(ctx, "sessions.list", gateway.Params{"limit": 1})
	return conn.Hello, err
}
