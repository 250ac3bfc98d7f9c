package supervise

import (
	"os"

	"golang.org/x/sys/unix"
)

// becomeSupervisor makes this process the parent of its orphaned descendants.
func becomeSupervisor() error {
	_ = os.WriteFile("/proc/self/comm", []byte("fairisle-super"), 0) // or ps calls it "exe"
	return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}
