package cdp

import (
	"io"
	"net"
	"syscall"
	"unsafe"
)

// maxTransfer keeps each system call short, since Go cannot preempt a raw one.
const maxTransfer = 256 << 10

// quick makes a socket's reads and writes cheaper. In an idle process, each ordinary system call
// wakes Go's monitor thread in case it blocks, and that is a third of the processor time of relaying
// a small message. Go's sockets never block, so raw calls will do.
func quick(conn net.Conn) net.Conn {
	socket, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, _ := socket.SyscallConn() // It fails only for a nil socket.
	return quickConn{socket, raw}
}

type quickConn struct {
	*net.TCPConn
	raw syscall.RawConn
}

func (c quickConn) Read(p []byte) (int, error) {
	n, err := transfer(c.raw.Read, syscall.SYS_READ, p)
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (c quickConn) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		n, err = transfer(c.raw.Write, syscall.SYS_WRITE, p[written:])
		written += n
	}
	return written, err
}

// transfer makes one read or write. Go's poller does the waiting, and minds deadlines and Close.
func transfer(whenReady func(func(fd uintptr) (done bool)) error, trap uintptr, p []byte) (int, error) {
	var (
		n     uintptr
		errno syscall.Errno
	)
	err := whenReady(func(fd uintptr) bool {
		for errno = syscall.EINTR; errno == syscall.EINTR; {
			n, _, errno = syscall.RawSyscall(trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(min(len(p), maxTransfer)))
		}
		return errno != syscall.EAGAIN
	})
	switch {
	case err != nil:
		return 0, err
	case errno != 0:
		return 0, errno
	}
	return int(n), nil
}
