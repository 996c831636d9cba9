//go:build stress && linux

package stress

import (
	"bufio"
	"bytes"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A ledger is what the clients saw, to be held against what the servers were sent.
type ledger struct {
	mu        sync.Mutex
	successes []string       // tags
	reasons   map[string]int // of failures, without their numbers
}

func newLedger() *ledger { return &ledger{reasons: map[string]int{}} }

func (l *ledger) succeeded(tag string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.successes = append(l.successes, tag)
}

var number = regexp.MustCompile(`\d+`)

func (l *ledger) failed(message string) {
	message, _, _ = strings.Cut(message, "; try")
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reasons[number.ReplaceAllString(message, "N")]++
}

// failures logs why calls have failed so far, and says how many did. It is no failure that a disabled server is refused.
func (l *ledger) failures(t *testing.T) (total int) {
	for _, reason := range slices.Sorted(maps.Keys(l.reasons)) {
		t.Logf("%7d × %s", l.reasons[reason], reason)
		if !strings.HasPrefix(reason, "unknown tool") {
			total += l.reasons[reason]
		}
	}
	return total
}

// audit checks that each call reached its own server at most once, and each that succeeded exactly once.
// A modern server is sent a call a second time with the answer to its question, and that too only once.
func (l *ledger) audit(t *testing.T, c *config) {
	received := map[string]bool{}
	for _, s := range c.servers {
		file, err := os.Open(s.record)
		require.NoError(t, err)
		lines := bufio.NewScanner(file)
		lines.Buffer(nil, 4<<20)
		for lines.Scan() {
			if tag, ok := tagOf(lines.Bytes()); ok {
				require.Contains(t, tag, "@"+s.name+"]", "it went to the wrong server")
				require.False(t, received[tag], "%s was sent twice", tag)
				received[tag] = true
			}
		}
		require.NoError(t, lines.Err())
		file.Close()
	}
	assert.Empty(t, slices.DeleteFunc(l.successes, func(tag string) bool { return received[tag] }), "answered, but never sent")
}

var taggedCall = regexp.MustCompile(`"method":"tools/call".*?"text":"(\[.*?\])`)

func tagOf(message []byte) (string, bool) {
	match := taggedCall.FindSubmatch(message)
	if match == nil {
		return "", false
	}
	if bytes.Contains(message, []byte(`"inputResponses"`)) {
		return string(match[1]) + " with its answer", true
	}
	return string(match[1]), true
}
