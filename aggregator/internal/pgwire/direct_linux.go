package pgwire

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// directConn reads and writes without telling the scheduler, which is safe because the socket never blocks. Telling
// it wakes the runtime's monitor, and on a quiet server that costs as much as running a small query.
type directConn struct {
	*net.TCPConn
	raw syscall.RawConn
	// restraint counts the reads that are not to yield, because one has done so in vain.
	restraint int
}

func direct(tcp *net.TCPConn) net.Conn {
	raw, _ := tcp.SyscallConn() // It fails only for a nil connection.
	return &directConn{TCPConn: tcp, raw: raw}
}

// transfer makes one call that moves some bytes, once await finds the socket ready for it.
func transfer(await func(func(fd uintptr) bool) error, call uintptr, b []byte) (int, error) {
	var n uintptr
	var errno syscall.Errno
	err := await(func(fd uintptr) bool {
		for errno = syscall.EINTR; errno == syscall.EINTR; {
			n, _, errno = syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)))
		}
		return errno != syscall.EAGAIN
	})
	switch {
	case err != nil:
		return 0, err
	case errno != 0:
		return 0, os.NewSyscallError("socket", errno)
	default:
		return int(n), nil
	}
}

// awaitRead first yields the core once. A client on this machine that the last reply has woken is likely to be waiting
// for it, and then sends its next request without either of them going to sleep.
func (c *directConn) awaitRead(read func(fd uintptr) bool) error {
	isFirst := true
	return c.raw.Read(func(fd uintptr) bool {
		if done := read(fd); done || !isFirst {
			return done
		}
		if isFirst = false; c.restraint > 0 {
			c.restraint--
			return false
		}
		_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) // It cannot fail.
		done := read(fd)
		if !done {
			c.restraint = 2
		}
		return done
	})
}

func (c *directConn) Read(b []byte) (int, error) {
	n, err := transfer(c.awaitRead, syscall.SYS_READ, b)
	if n == 0 && err == nil && len(b) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (c *directConn) Write(b []byte) (written int, err error) {
	for written < len(b) && err == nil {
		var n int
		n, err = transfer(c.raw.Write, syscall.SYS_WRITE, b[written:])
		written += n
	}
	return written, err
}
