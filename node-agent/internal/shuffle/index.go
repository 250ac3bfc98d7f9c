package shuffle

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

// An index file holds one entry for each reducer, then the CRC-32 of the
// entries. All are big-endian 64-bit numbers.
const (
	entrySize    = 24
	checksumSize = 8
)

// partition is one reducer's part of a map's output file.
type partition struct {
	Offset     int64
	RawLength  int64 // before compression
	DiskLength int64
}

// readIndex checks a whole index and returns one entry. It needs no cache: the
// index of a job with 10,000 reducers is 240 kB, which the kernel keeps.
func readIndex(index io.ReaderAt, size int64, reduce int32) (partition, error) {
	entries := size - checksumSize
	if entries < 0 || entries%entrySize != 0 {
		return partition{}, fmt.Errorf("the index is cut short, at %d bytes", size)
	}
	if count := entries / entrySize; int64(reduce) >= count {
		return partition{}, fmt.Errorf("the index has %d partitions, and none for reducer %d", count, reduce)
	}
	sum := crc32.NewIEEE()
	if _, err := io.CopyN(sum, io.NewSectionReader(index, 0, entries), entries); err != nil {
		return partition{}, err
	}
	var stored uint64
	if err := binary.Read(io.NewSectionReader(index, entries, checksumSize), binary.BigEndian, &stored); err != nil {
		return partition{}, err
	}
	if stored != uint64(sum.Sum32()) {
		return partition{}, errors.New("the index fails its checksum")
	}
	var p partition
	err := binary.Read(io.NewSectionReader(index, int64(reduce)*entrySize, entrySize), binary.BigEndian, &p)
	return p, err
}

// fits reports whether the partition lies within a file of the given size.
func (p partition) fits(size int64) bool {
	return p.Offset >= 0 && p.RawLength >= 0 && p.DiskLength >= 0 && p.DiskLength <= size-p.Offset
}
