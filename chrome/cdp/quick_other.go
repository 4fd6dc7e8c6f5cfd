//go:build !linux

package cdp

import "net"

// macOS supports no system call that bypasses its C library.
func quick(conn net.Conn) net.Conn { return conn }
