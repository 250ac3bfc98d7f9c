//go:build conformance

package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// spending is CPU time, user and system, by who spent it.
type spending struct {
	rm, generator, machine time.Duration
	// compilers is the part of rm that went to a JVM's compilers. Once it is warm, that is little.
	compilers time.Duration
}

// spent reads the totals so far.
func spent(rm int) (s spending, err error) {
	var errs [3]error
	s.rm, errs[0] = cpuTime(rm)
	s.generator, errs[1] = cpuTime(os.Getpid())
	s.machine, errs[2] = machineTime()
	s.compilers = compilerTime(rm)
	return s, errors.Join(errs[:]...)
}

func (s spending) minus(t spending) spending {
	return spending{s.rm - t.rm, s.generator - t.generator, s.machine - t.machine, max(0, s.compilers-t.compilers)}
}

func (s spending) compiling() float64 { return s.compilers.Seconds() / s.rm.Seconds() }

func (s spending) others() time.Duration { return max(0, s.machine-s.rm-s.generator) }

// cpuTime counts all threads that a process has had, to the nanosecond.
func cpuTime(pid int) (time.Duration, error) {
	const schedulerClock = 2
	var t unix.Timespec
	// Linux's numbering of a process's clocks, as clock_getcpuclockid gives it.
	if err := unix.ClockGettime(int32(^pid<<3|schedulerClock), &t); err != nil {
		return 0, fmt.Errorf("reading the CPU time of process %d: %w", pid, err)
	}
	return time.Duration(t.Nano()), nil
}

// machineTime counts what a hypervisor has taken away, too.
func machineTime() (time.Duration, error) {
	const tick = 10 * time.Millisecond
	var user, nice, system, idle, ioWait, irq, softIRQ, stolen time.Duration
	if _, err := fmt.Sscanf(read("/proc/stat"), "cpu %d %d %d %d %d %d %d %d", &user, &nice, &system, &idle, &ioWait, &irq, &softIRQ, &stolen); err != nil {
		return 0, fmt.Errorf("reading /proc/stat: %w", err)
	}
	return (user + nice + system + irq + softIRQ + stolen) * tick, nil
}

func compilerTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
	for _, thread := range threads {
		if strings.Contains(read(thread+"/comm"), " Compiler") {
			var ran time.Duration
			_, _ = fmt.Sscan(read(thread+"/schedstat"), &ran) // A thread that has just ended counts nothing.
			total += ran
		}
	}
	return total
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

// field returns the value of a file's first "name: value" line, or nothing.
func field(path, name string) string {
	for line := range strings.Lines(read(path)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// read returns a file's text, or nothing.
func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}
