//go:build !race

package rpc

import (
	"cmp"
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// directSocket reads and writes without telling Go's scheduler, which is safe
// because the socket never blocks. An ordinary system call wakes the runtime's
// monitor thread if the process was idle, as it is between most heartbeats, and
// that took a third of a quiet cluster's CPU time. The race detector learns of
// the order of events from ordinary calls, so it gets those.
type directSocket struct {
	*net.TCPConn
	raw     syscall.RawConn
	in, out transfer
}

// transfer is a read or a write in progress. There is one of each at a time.
type transfer struct {
	trap  uintptr
	data  []byte
	count int
	errno syscall.Errno
	// try is attempt, bound once so that a call allocates nothing.
	try func(fd uintptr) bool
}

// direct returns a socket that one goroutine at a time may read, and one write.
func direct(socket net.Conn) net.Conn {
	tcp, ok := socket.(*net.TCPConn)
	if !ok {
		return socket
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return socket
	}
	s := &directSocket{TCPConn: tcp, raw: raw, in: transfer{trap: syscall.SYS_READ}, out: transfer{trap: syscall.SYS_WRITE}}
	s.in.try, s.out.try = s.in.attempt, s.out.attempt
	return s
}

func (s *directSocket) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	s.in.data = p
	n, err := s.in.result("read", s.raw.Read(s.in.try))
	if n == 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	return n, nil
}

func (s *directSocket) Write(p []byte) (written int, err error) {
	for n := 0; written < len(p) && err == nil; written += n {
		s.out.data = p[written:]
		n, err = s.out.result("write", s.raw.Write(s.out.try))
	}
	return written, err
}

// attempt reports false if the socket is not ready.
func (t *transfer) attempt(fd uintptr) bool {
	for {
		n, _, errno := syscall.RawSyscall(t.trap, fd, uintptr(unsafe.Pointer(unsafe.SliceData(t.data))), uintptr(len(t.data)))
		if t.count, t.errno = int(n), errno; errno != syscall.EINTR {
			return errno != syscall.EAGAIN
		}
	}
}

func (t *transfer) result(name string, waitErr error) (int, error) {
	t.data = nil
	switch {
	case waitErr != nil:
		return 0, waitErr
	case t.errno != 0:
		return 0, os.NewSyscallError(name, t.errno)
	}
	return t.count, nil
}
