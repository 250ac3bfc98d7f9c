package tfile

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// ErrNotTFile is the error for a file of another format, or one that is cut short.
var ErrNotTFile = errors.New("it is not a complete TFile")

// maxKey is the format's limit, which also bounds the names in its indexes.
const maxKey = 64 << 10

// Scan calls visit for each record in order, which need not read all of the value.
func Scan(file io.ReaderAt, size int64, visit func(key []byte, value io.Reader) error) error {
	blocks, err := dataBlocks(file, size)
	if err != nil {
		return err
	}
	for _, block := range blocks {
		records := block.open(file)
		for records.more() {
			key := records.sized()
			if records.err != nil {
				break
			}
			value := &valueReader{from: records}
			if err := visit(key, value); err != nil {
				return err
			}
			if _, err := io.Copy(io.Discard, value); err != nil {
				return err
			}
		}
		if records.err != nil {
			return records.err
		}
	}
	return nil
}

// region is where a block is stored, and how.
type region struct {
	compression  Compression
	offset, size int64
}

func dataBlocks(file io.ReaderAt, size int64) (blocks []region, err error) {
	tail := make([]byte, 8+len(version)+len(magic))
	if size < int64(len(tail)) {
		return nil, ErrNotTFile
	}
	if n, err := file.ReadAt(tail, size-int64(len(tail))); n < len(tail) {
		return nil, err
	}
	start := int64(binary.BigEndian.Uint64(tail))
	if string(tail[8:]) != version+magic || start < 0 || start > size {
		return nil, ErrNotTFile
	}
	metas := region{None, start, size - start}.open(file)
	for left := metas.number(); left > 0 && metas.err == nil; left-- {
		name := metas.sized()
		if meta := metas.region(Compression(metas.sized())); string(name) == "data:BCFile.index" && metas.err == nil {
			index := meta.open(file)
			compression := Compression(index.sized())
			for left := index.number(); left > 0 && index.err == nil; left-- {
				blocks = append(blocks, index.region(compression))
			}
			return blocks, index.err
		}
	}
	return nil, errors.Join(ErrNotTFile, metas.err)
}

func (r region) open(file io.ReaderAt) *decoder {
	stored := bufio.NewReaderSize(io.NewSectionReader(file, r.offset, r.size), chunkSize)
	switch r.compression {
	case None:
		return &decoder{r: stored}
	case Gzip:
		inflated, err := zlib.NewReader(stored)
		return &decoder{r: bufio.NewReader(inflated), err: err}
	}
	return &decoder{err: fmt.Errorf("its compression is %q, and only none and gz can be read", r.compression)}
}

// decoder returns zero values once it has failed.
type decoder struct {
	r   *bufio.Reader
	err error
}

func (d *decoder) fail(err error) {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if d.err == nil {
		d.err = err
	}
}

func (d *decoder) more() bool {
	if d.err != nil {
		return false
	}
	_, err := d.r.Peek(1)
	if !errors.Is(err, io.EOF) {
		d.fail(err)
	}
	return err == nil
}

func (d *decoder) number() (n int64) {
	if d.err == nil {
		var err error
		n, err = readInt(d.r)
		d.fail(err)
	}
	return n
}

func (d *decoder) sized() []byte {
	n := d.number()
	if n < 0 || n > maxKey {
		d.fail(ErrNotTFile)
	}
	if d.err != nil {
		return nil
	}
	data := make([]byte, n)
	_, err := io.ReadFull(d.r, data)
	d.fail(err)
	return data
}

func (d *decoder) region(compression Compression) region {
	r := region{compression, d.number(), d.number()}
	d.number() // The size before compression.
	if r.offset < 0 || r.size < 0 {
		d.fail(ErrNotTFile)
	}
	return r
}

// valueReader joins the chunks of one value.
type valueReader struct {
	from *decoder
	left int64
	last bool
}

func (v *valueReader) Read(p []byte) (int, error) {
	for v.left == 0 && v.from.err == nil {
		if v.last {
			return 0, io.EOF
		}
		n := v.from.number()
		if v.left, v.last = max(n, -n), n >= 0; v.left < 0 {
			v.from.fail(ErrNotTFile)
		}
	}
	if v.from.err != nil {
		return 0, v.from.err
	}
	n, err := v.from.r.Read(p[:min(int64(len(p)), v.left)])
	// A compressed stream may report its end with its last bytes.
	if v.left -= int64(n); n == 0 {
		v.from.fail(err)
	}
	return n, v.from.err
}
