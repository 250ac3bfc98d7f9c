package supervise

import (
	"os"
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
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}
