package catalog

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/clawmcp/clawmcp/host/redact"
	"github.com/clawmcp/clawmcp/host/upstream"
)

// sharedLane reaches a server that ends as soon as it is started.
func sharedLane(t *testing.T, timeout time.Duration) *lane {
	dialer := &upstream.Dialer{
		Log: hclog.NewNullLogger(), Redactor: redact.New(),
		InProcess: func(context.Context, io.Reader, io.Writer) error { return nil },
	}
	c := New(Options{Dialer: dialer}, Plan{Entries: []Entry{InProcess("s", timeout)}})
	t.Cleanup(c.Close)
	l, err := c.Open(upstream.Options{Shared: true}).serverLane("s")
	require.NoError(t, err)
	return l
}

func TestAClosedLaneStartsNoServerForALateCall(t *testing.T) {
	l := sharedLane(t, time.Minute)
	l.lease()
	l.close()
	_, err := l.callAlone(t.Context(), &upstream.Request{Method: "tools/call"})
	assert.ErrorIs(t, err, upstream.ErrClosed)
}

func TestTheWaitForAConnectionEndsWithTheServersTimeout(t *testing.T) {
	l := sharedLane(t, 20*time.Millisecond)
	for range maxLeases {
		l.leases <- struct{}{}
	}
	_, err := l.callAlone(t.Context(), &upstream.Request{Method: "tools/call"})
	assert.ErrorIs(t, err, upstream.ErrTimeout)
	assert.ErrorContains(t, err, `server "s"`)
}
