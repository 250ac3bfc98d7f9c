package limits

import (
	"runtime"

	"github.com/prometheus/procfs"
)

// Machine measures the whole node. One goroutine at a time may use it.
type Machine struct{ busy, total float64 }

// Measure returns the memory in use now, and the CPUs in use since the last call.
func (m *Machine) Measure() Usage {
	memory := readProc(procfs.FS.Meminfo)
	physical := orZero(memory.MemTotalBytes) - orZero(memory.MemAvailableBytes)
	usage := Usage{PhysicalBytes: physical, VirtualBytes: physical + orZero(memory.SwapTotalBytes) - orZero(memory.SwapFreeBytes)}

	// Guest time is already part of user time.
	cpu := readProc(procfs.FS.Stat).CPUTotal
	busy := cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ + cpu.Steal
	total := busy + cpu.Idle + cpu.Iowait
	if total > m.total {
		usage.CPUs = float64(runtime.NumCPU()) * (busy - m.busy) / (total - m.total)
	}
	m.busy, m.total = busy, total
	return usage
}

// InstalledMemoryMB is the machine's physical memory.
func InstalledMemoryMB() int64 { return orZero(readProc(procfs.FS.Meminfo).MemTotalBytes) >> 20 }

// Cores counts the machine's physical cores.
func Cores() int {
	type core struct{ socket, id string }
	cores := map[core]bool{}
	for _, cpu := range readProc(procfs.FS.CPUInfo) {
		if cpu.CoreID != "" {
			cores[core{cpu.PhysicalID, cpu.CoreID}] = true
		}
	}
	if len(cores) == 0 {
		return runtime.NumCPU()
	}
	return min(len(cores), runtime.NumCPU())
}

// readProc gives zero for what cannot be read, since a node can work without these figures.
func readProc[T any](read func(procfs.FS) (T, error)) (figures T) {
	if proc, err := procfs.NewDefaultFS(); err == nil {
		figures, _ = read(proc)
	}
	return figures
}

// orZero gives zero for a line that the kernel does not have.
func orZero(bytes *uint64) int64 {
	if bytes == nil {
		return 0
	}
	return int64(*bytes)
}
