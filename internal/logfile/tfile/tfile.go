// Package tfile writes and reads Hadoop's TFile, version 1.0, with unsorted keys.
//
// A file is laid out as:
//
//	head          magic number
//	data blocks   records: key length, key, value in chunks
//	meta blocks   TFile.meta (record count), TFile.index (first key; last key
//	              and record count of each block), BCFile.index (block regions)
//	meta index    name, compression and region of each meta block
//	tail          offset of the meta index, version, magic number
//
// Each block is compressed on its own. Values are streamed, so their size is
// not limited by memory.
package tfile

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"io"
	"slices"
)

// Compression is the name that the file gives to the encoding of its blocks.
type Compression string

// The encodings that every Hadoop can read. Despite its name, Gzip is a zlib
// stream.
const (
	None Compression = "none"
	Gzip Compression = "gz"
)

const (
	version = "\x00\x01\x00\x00"
	magic   = "\xd1\x11\xd3\x68\x91\xb5\xd7\xb6\x39\xdf\x41\x40\x92\xba\xe1\x50"

	// A block ends with the record that takes it past this size.
	minBlockSize = 256 << 10
	chunkSize    = 64 << 10
)

// Writer appends records to a file. After an error the file is unusable.
type Writer struct {
	buffer      *bufio.Writer
	file        counter
	compression Compression
	chunks      *bufio.Writer

	open    *block // the data block being filled, if any
	records int64
	blocks  int64
	keys    []byte // the body of TFile.index
	regions []byte // the regions in BCFile.index
}

// NewWriter starts a file on w.
func NewWriter(w io.Writer, compression Compression) *Writer {
	buffer := bufio.NewWriterSize(w, chunkSize)
	_, _ = buffer.WriteString(magic) // an empty buffer takes it without fail
	return &Writer{
		buffer:      buffer,
		file:        counter{w: buffer, n: int64(len(magic))},
		compression: compression,
		chunks:      bufio.NewWriterSize(nil, chunkSize),
	}
}

// Append adds a record whose value is what the function writes.
func (w *Writer) Append(key []byte, value func(io.Writer) error) error {
	if w.open == nil {
		w.open = w.startBlock()
	}
	b := w.open
	if w.records == 0 {
		w.keys = appendSized(w.keys, appendSized(nil, key))
	}
	w.records++
	b.records++
	b.lastKey = appendSized(b.lastKey[:0], key)
	if _, err := b.raw.Write(b.lastKey); err != nil {
		return err
	}
	if err := w.writeValue(&b.raw, value); err != nil {
		return err
	}
	if b.raw.n >= minBlockSize {
		return w.endDataBlock()
	}
	return nil
}

func (w *Writer) writeValue(to io.Writer, value func(io.Writer) error) error {
	w.chunks.Reset(chunker{to})
	if err := value(w.chunks); err != nil {
		return err
	}
	if err := w.chunks.Flush(); err != nil {
		return err
	}
	_, err := to.Write(appendInt(nil, 0)) // the last chunk, empty
	return err
}

// Close writes the indexes and the tail. It leaves the underlying writer open.
func (w *Writer) Close() error {
	if err := w.endDataBlock(); err != nil {
		return err
	}
	if w.records == 0 {
		w.keys = appendInt(nil, 0)
	}
	const noComparator = ""
	metas := []struct {
		name string
		body []byte
	}{
		{"TFile.meta", appendSized(appendInt([]byte(version), w.records), noComparator)},
		{"TFile.index", w.keys},
		{"BCFile.index", append(appendInt(appendSized(nil, w.compression), w.blocks), w.regions...)},
	}
	var index []byte
	for _, meta := range metas {
		b := w.startBlock()
		if _, err := b.raw.Write(meta.body); err != nil {
			return err
		}
		region, err := w.endBlock(b)
		if err != nil {
			return err
		}
		// The index is sorted by name, the reverse of the order of writing.
		index = slices.Concat(appendSized(nil, "data:"+meta.name), appendSized(nil, w.compression), region, index)
	}
	tail := append(binary.BigEndian.AppendUint64(nil, uint64(w.file.n)), version+magic...)
	if _, err := w.file.Write(slices.Concat(appendInt(nil, int64(len(metas))), index, tail)); err != nil {
		return err
	}
	return w.buffer.Flush()
}

type block struct {
	offset  int64
	raw     counter // takes the block's bytes before compression
	zlib    *zlib.Writer
	records int64
	lastKey []byte // with its length
}

func (w *Writer) startBlock() *block {
	b := &block{offset: w.file.n, raw: counter{w: &w.file}}
	if w.compression == Gzip {
		b.zlib = zlib.NewWriter(&w.file)
		b.raw.w = b.zlib
	}
	return b
}

// endBlock returns the block's encoded region: offset, stored and raw size.
func (w *Writer) endBlock(b *block) ([]byte, error) {
	if b.zlib != nil {
		if err := b.zlib.Close(); err != nil {
			return nil, err
		}
	}
	return appendInt(appendInt(appendInt(nil, b.offset), w.file.n-b.offset), b.raw.n), nil
}

func (w *Writer) endDataBlock() error {
	b := w.open
	if b == nil {
		return nil
	}
	region, err := w.endBlock(b)
	w.open = nil
	w.blocks++
	w.regions = append(w.regions, region...)
	w.keys = appendSized(w.keys, appendInt(b.lastKey, b.records))
	return err
}

type counter struct {
	w io.Writer
	n int64
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.w.Write(p)
	c.n += int64(n)
	return n, err
}

// chunker frames what it is given as chunks. A negative length says that
// another chunk follows.
type chunker struct{ w io.Writer }

func (c chunker) Write(p []byte) (int, error) {
	for done := 0; done < len(p); done += chunkSize {
		chunk := p[done:min(done+chunkSize, len(p))]
		if _, err := c.w.Write(appendInt(nil, -int64(len(chunk)))); err != nil {
			return done, err
		}
		if _, err := c.w.Write(chunk); err != nil {
			return done, err
		}
	}
	return len(p), nil
}
