// Package proctree reads Linux's process table, and signals what it found
// there without being fooled by a reused process id.
package proctree

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// tick is the unit of times in /proc (USER_HZ), the same on every architecture.
const tick = 10 * time.Millisecond

// ID names one process for as long as the machine stays up.
type ID struct {
	PID int `json:"pid"`
	// Born is the start time, in ticks since boot.
	Born int64 `json:"born"`
}

// Process is one row of the table.
type Process struct {
	ID
	Parent, Group int
	Name          string
	// Zombie is true of a process that has ended and waits to be reaped.
	Zombie        bool
	VirtualBytes  int64
	ResidentBytes int64
	CPU           time.Duration
}

// Table is a snapshot of all processes, keyed by their parent's id.
type Table map[int][]Process

// Read takes a snapshot.
func Read() (Table, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	table := Table{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := Find(pid); ok {
				table[p.Parent] = append(table[p.Parent], p)
			}
		}
	}
	return table, nil
}

// Find reads one process, if it exists.
func Find(pid int) (Process, bool) {
	return parseStat(pid, read(pid, "stat"))
}

func read(pid int, file string) []byte {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file)) // a process may end at any time
	return data
}

func parseStat(pid int, stat []byte) (Process, bool) {
	// The name may itself hold blanks and brackets.
	open, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[end+1:]))
	if open < 0 || end < open || len(fields) < 22 {
		return Process{}, false
	}
	field := func(n int) int64 { // numbered as in proc_pid_stat(5)
		value, _ := strconv.ParseInt(fields[n-3], 10, 64)
		return value
	}
	return Process{
		ID:            ID{PID: pid, Born: field(22)},
		Parent:        int(field(4)),
		Group:         int(field(5)),
		Name:          string(stat[open+1 : end]),
		Zombie:        fields[0] == "Z",
		VirtualBytes:  field(23),
		ResidentBytes: field(24) * int64(os.Getpagesize()),
		CPU:           time.Duration(field(14)+field(15)) * tick,
	}, true
}

// Below lists the descendants of pid, parents first.
func (t Table) Below(pid int) []Process {
	var found []Process
	// The snapshot is not atomic, so a reused id could close a cycle.
	seen := map[int]bool{pid: true}
	for queue := []int{pid}; len(queue) > 0; queue = queue[1:] {
		for _, child := range t[queue[0]] {
			if !seen[child.PID] {
				seen[child.PID] = true
				found = append(found, child)
				queue = append(queue, child.PID)
			}
		}
	}
	return found
}

// Marked lists the processes that were started with the given NAME=value in
// their environment, and their descendants. A process may appear twice.
func (t Table) Marked(variable string) []Process {
	var found []Process
	for _, siblings := range t {
		for _, p := range siblings {
			if slices.Contains(strings.Split(string(read(p.PID, "environ")), "\x00"), variable) {
				found = append(append(found, p), t.Below(p.PID)...)
			}
		}
	}
	return found
}

// Signal sends sig to the process, unless it has gone.
func (id ID) Signal(sig syscall.Signal) {
	// The handle is a pidfd, which stays with one process. Checking the start
	// time after taking it leaves no moment in which the id could change hands.
	handle, err := os.FindProcess(id.PID)
	if err != nil {
		return
	}
	defer func() { _ = handle.Release() }()
	if now, ok := Find(id.PID); ok && now.ID == id {
		_ = handle.Signal(sig)
	}
}
