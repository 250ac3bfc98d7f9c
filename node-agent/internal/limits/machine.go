package limits

import (
	"os"
	"runtime"
	"strconv"
	"strings"
)

// Machine measures the whole node. One goroutine at a time may use it.
type Machine struct{ busy, total int64 }

// Measure returns the memory in use now, and the CPUs in use since the last call.
func (m *Machine) Measure() Usage {
	memory := readCounters("/proc/meminfo")
	physical := memory.first("MemTotal:") - memory.first("MemAvailable:")
	usage := Usage{PhysicalBytes: physical << 10, VirtualBytes: (physical + memory.first("SwapTotal:") - memory.first("SwapFree:")) << 10}

	const idle, ioWait, guest = 3, 4, 8 // columns; guest time is already part of user time
	var busy, total int64
	for column, ticks := range readCounters("/proc/stat")["cpu"] {
		if column < guest {
			total += ticks
			if column != idle && column != ioWait {
				busy += ticks
			}
		}
	}
	if total > m.total {
		usage.CPUs = float64(runtime.NumCPU()) * float64(busy-m.busy) / float64(total-m.total)
	}
	m.busy, m.total = busy, total
	return usage
}

// InstalledMemoryMB is the machine's physical memory.
func InstalledMemoryMB() int64 { return readCounters("/proc/meminfo").first("MemTotal:") >> 10 }

// Cores counts the machine's physical cores.
func Cores() int {
	data, _ := os.ReadFile("/proc/cpuinfo")
	cores := map[string]bool{}
	socket := ""
	for line := range strings.Lines(string(data)) {
		if strings.HasPrefix(line, "physical id") {
			socket = line
		} else if strings.HasPrefix(line, "core id") {
			cores[socket+line] = true
		}
	}
	if len(cores) == 0 {
		return runtime.NumCPU()
	}
	return min(len(cores), runtime.NumCPU())
}

// counters maps the first word of each line to the numbers after it.
type counters map[string][]int64

func readCounters(path string) counters {
	data, _ := os.ReadFile(path)
	found := counters{}
	for line := range strings.Lines(string(data)) {
		name, rest, _ := strings.Cut(line, " ")
		for field := range strings.FieldsSeq(rest) {
			if n, err := strconv.ParseInt(field, 10, 64); err == nil {
				found[name] = append(found[name], n)
			}
		}
	}
	return found
}

func (c counters) first(name string) int64 {
	if len(c[name]) == 0 {
		return 0
	}
	return c[name][0]
}
