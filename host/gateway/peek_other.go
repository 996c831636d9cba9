//go:build !linux

package gateway

import "net"

func peeking(conn *net.TCPConn) net.Conn { return conn }
