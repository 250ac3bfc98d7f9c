// Package fuzzcheck lets a fuzz target fail on runaway allocation, which the
// fuzzer by itself notices only once the machine has run out of memory.
package fuzzcheck

import (
	"runtime/metrics"
	"testing"
)

// Bounded fails the test if parse allocates more than 4 MiB plus perByte for
// each byte of input. It counts the whole process, so it is not for parallel tests.
func Bounded(t testing.TB, size, perByte int, parse func()) {
	t.Helper()
	before := allocated()
	parse()
	if used, limit := allocated()-before, uint64(4<<20+size*perByte); used > limit {
		t.Fatalf("%d bytes of input allocated %d bytes, where %d are allowed", size, used, limit)
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
