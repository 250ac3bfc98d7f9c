// Package cgroup has the kernel limit containers' memory and CPU, in version 1
// or 2 of control groups. It works only inside a cgroup that an operator has
// made for the agent.
package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const cpuPeriodMicros = 100_000

// Tree is the agent's cgroup. A nil Tree limits nothing.
type Tree struct {
	unified bool
	// memory and cpu are each controller's directory, or empty without it.
	memory, cpu string
}

// Find looks for the cgroup named hierarchy under mount, which holds either a
// unified hierarchy or a directory for each controller.
func Find(mount, hierarchy string) (*Tree, error) {
	if filepath.Join("/", hierarchy) == "/" {
		return nil, errors.New("the root cgroup is not the agent's own")
	}
	t := &Tree{}
	dir := filepath.Join(mount, hierarchy)
	if available, err := os.ReadFile(filepath.Join(dir, "cgroup.controllers")); err == nil {
		t.unified = true
		enable := func(controller string) string {
			if slices.Contains(strings.Fields(string(available)), controller) && write(dir, "cgroup.subtree_control", "+"+controller) == nil {
				return writable(dir)
			}
			return ""
		}
		t.memory, t.cpu = enable("memory"), enable("cpu")
	} else {
		t.memory, t.cpu = writable(filepath.Join(mount, "memory", hierarchy)), writable(filepath.Join(mount, "cpu", hierarchy))
	}
	if t.memory == "" && t.cpu == "" {
		return nil, fmt.Errorf("%s has no writable cgroup %s with a memory or cpu controller", mount, hierarchy)
	}
	return t, nil
}

func writable(dir string) string {
	if unix.Access(dir, unix.W_OK) != nil || unix.Access(filepath.Join(dir, "cgroup.procs"), unix.W_OK) != nil {
		return ""
	}
	return dir
}

// LimitsMemory says whether the tree has the memory controller.
func (t *Tree) LimitsMemory() bool { return t != nil && t.memory != "" }

// LimitsCPU says whether the tree has the cpu controller.
func (t *Tree) LimitsCPU() bool { return t != nil && t.cpu != "" }

// dirs lists a container's cgroups: one for each hierarchy.
func (t *Tree) dirs(name string) []string {
	var dirs []string
	if t.LimitsMemory() {
		dirs = append(dirs, filepath.Join(t.memory, name))
	}
	if t.LimitsCPU() {
		dirs = append(dirs, filepath.Join(t.cpu, name))
	}
	return slices.Compact(dirs)
}

// Limits is what one container may use.
type Limits struct {
	// MemoryBytes is 0 for no limit.
	MemoryBytes int64
	// VCores weighs the container against others when the CPUs are busy.
	VCores int64
	// MaxCPUs caps it even when they are idle, or is 0.
	MaxCPUs float64
}

// Create makes a container's cgroups, and returns the files by which a process
// joins them.
func (t *Tree) Create(name string, limits Limits) ([]string, error) {
	var join []string
	for _, dir := range t.dirs(name) {
		if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		join = append(join, filepath.Join(dir, "cgroup.procs"))
	}
	return join, t.Set(name, limits)
}

// Set changes a container's limits.
func (t *Tree) Set(name string, limits Limits) error {
	var errs []error
	if t.LimitsMemory() && limits.MemoryBytes > 0 {
		errs = append(errs, t.setMemory(filepath.Join(t.memory, name), limits.MemoryBytes))
	}
	if t.LimitsCPU() {
		errs = append(errs, t.setCPU(filepath.Join(t.cpu, name), limits))
	}
	return errors.Join(errs...)
}

func (t *Tree) setMemory(dir string, bytes int64) error {
	limit, noSwap := "memory.limit_in_bytes", "memory.swappiness"
	if t.unified {
		limit, noSwap = "memory.max", "memory.swap.max"
	}
	_ = write(dir, noSwap, "0") // a kernel without swap accounting lacks the file
	return write(dir, limit, strconv.FormatInt(bytes, 10))
}

func (t *Tree) setCPU(dir string, limits Limits) error {
	vcores := max(limits.VCores, 1)
	quota := max(int64(limits.MaxCPUs*cpuPeriodMicros), 1000) // the kernel's least
	if t.unified {
		err := write(dir, "cpu.weight", strconv.FormatInt(min(100*vcores, 10_000), 10))
		if err == nil && limits.MaxCPUs > 0 {
			err = write(dir, "cpu.max", fmt.Sprintf("%d %d", quota, cpuPeriodMicros))
		}
		return err
	}
	err := write(dir, "cpu.shares", strconv.FormatInt(min(1024*vcores, 1<<18), 10))
	if err == nil && limits.MaxCPUs > 0 {
		err = errors.Join(write(dir, "cpu.cfs_period_us", strconv.Itoa(cpuPeriodMicros)), write(dir, "cpu.cfs_quota_us", strconv.FormatInt(quota, 10)))
	}
	return err
}

// OutOfMemory says whether the kernel has killed a process of the container
// for want of memory, and the most that the container used, if that is known.
func (t *Tree) OutOfMemory(name string) (killed bool, peakBytes int64) {
	if !t.LimitsMemory() {
		return false, 0
	}
	events, peak := "memory.oom_control", "memory.max_usage_in_bytes"
	if t.unified {
		events, peak = "memory.events", "memory.peak"
	}
	dir := filepath.Join(t.memory, name)
	if readNumber(dir, events, "oom_kill ") == 0 {
		return false, 0
	}
	return true, readNumber(dir, peak, "")
}

// Remove deletes the cgroups of a container whose processes have ended.
func (t *Tree) Remove(name string) error {
	var errs []error
	for _, dir := range t.dirs(name) {
		if err := os.Remove(dir); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func write(dir, file, value string) error {
	return os.WriteFile(filepath.Join(dir, file), []byte(value), 0o644)
}

// readNumber returns the number on the first line that begins with prefix, or 0.
func readNumber(dir, file, prefix string) int64 {
	data, _ := os.ReadFile(filepath.Join(dir, file))
	for line := range strings.Lines(string(data)) {
		if text, ok := strings.CutPrefix(line, prefix); ok {
			n, _ := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
			return n
		}
	}
	return 0
}
