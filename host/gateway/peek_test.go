package gateway

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPeekingGivesEachByteOnce(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	plain, err := net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	conn := peeking(plain.(*net.TCPConn))
	defer conn.Close()
	far, err := listener.Accept()
	require.NoError(t, err)

	require.NoError(t, conn.SetReadDeadline(time.Now().Add(time.Millisecond)))
	_, err = conn.Read(make([]byte, 1))
	require.True(t, os.IsTimeout(err), err)
	err = conn.SetReadDeadline(time.Time{})

	source := rand.NewChaCha8([32]byte{})
	sent := make([]byte, 4<<20)
	_, _ = source.Read(sent)
	go func() {
		defer far.Close()
		_, _ = far.Write(sent)
	}()
	var got []byte
	for random, buffer := rand.New(source), make([]byte, 1<<16); err == nil; {
		var n int
		n, err = conn.Read(buffer[:1+random.IntN(1<<random.IntN(17))])
		got = append(got, buffer[:n]...)
	}
	assert.ErrorIs(t, err, io.EOF)
	assert.True(t, bytes.Equal(sent, got))
}
