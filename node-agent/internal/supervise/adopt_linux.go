package supervise

import (
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// becomeSupervisor makes this process the parent of its orphaned descendants.
func becomeSupervisor() error {
	// Without the program's name, so that killing agents by name spares it.
	_ = os.WriteFile("/proc/self/comm", []byte("container-super"), 0)

	// A JVM raises its limit on open files, and a NodeManager's containers
	// inherit that. Go raises its own, but hands on the old one unless told.
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) == nil {
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &files)
	}
	closeInherited()
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

// leaveKeyring drops the agent's session keyring, which may hold root's Kerberos
// tickets and would stay with a child that changes its user. It acts on one
// thread, and so relies on the supervisor's running in init.
func leaveKeyring() {
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0) // fails where there are no keyrings
}

// closeInherited closes what the agent's own launcher left open, such as a lock
// that the next agent's launcher will need. Our own files are close-on-exec.
func closeInherited() {
	open, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && fd > 2 && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
}
