//go:build conformance

package bench

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// cpuTime returns the user and system time of all threads that a process has had.
func cpuTime(pid int) (time.Duration, error) {
	const schedulerClock = 2
	var t unix.Timespec
	// Linux's numbering of a process's clocks, as clock_getcpuclockid gives it.
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &t); err != nil {
		return 0, fmt.Errorf("reading the CPU time of process %d: %w", pid, err)
	}
	return time.Duration(t.Nano()), nil
}

func ownCPUTime() time.Duration {
	t, _ := cpuTime(os.Getpid()) // This process exists.
	return t
}

func residentMB(pid int) (float64, error) {
	return megabytes(fmt.Sprintf("/proc/%d/status", pid), "VmRSS")
}

func peakResidentMB(pid int) (float64, error) {
	return megabytes(fmt.Sprintf("/proc/%d/status", pid), "VmHWM")
}

func megabytes(path, name string) (float64, error) {
	var kB float64
	if _, err := fmt.Sscanf(field(path, name), "%f kB", &kB); err != nil {
		return 0, fmt.Errorf("reading %s from %s: %w", name, path, err)
	}
	return kB / 1024, nil
}

// field returns the value of the first "name: value" line of a file in /proc, or nothing.
func field(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
