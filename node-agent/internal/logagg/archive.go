package logagg

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"

	"github.com/fairisle/fairisle/internal/logfile/tfile"
	"github.com/fairisle/fairisle/node-agent/internal/nofollow"
)

// formatVersion is that of Hadoop's AggregatedLogFormat.
const formatVersion = 1

// writeArchive writes three records about the application, then one for each
// container. A container's value is a run of files: name, length, content.
func writeArchive(ctx context.Context, to io.Writer, compression tfile.Compression, app App, containers []containerLogs) error {
	w := tfile.NewWriter(cancellable{ctx, to}, compression)
	record := func(key string, value func(io.Writer) error) error {
		return w.Append(javaString(key), value)
	}
	var acls []string
	for _, access := range slices.Sorted(maps.Keys(app.ACLs)) {
		acls = append(acls, access, app.ACLs[access])
	}
	err := errors.Join(
		record("VERSION", func(w io.Writer) error { return binary.Write(w, binary.BigEndian, int32(formatVersion)) }),
		record("APPLICATION_ACL", func(w io.Writer) error { return writeStrings(w, acls...) }),
		record("APPLICATION_OWNER", func(w io.Writer) error { return writeStrings(w, app.User) }),
	)
	if err != nil {
		return err
	}
	for _, container := range containers {
		if err := record(container.id.String(), container.writeTo); err != nil {
			return err
		}
	}
	return w.Close()
}

func (c containerLogs) writeTo(w io.Writer) error {
	for _, log := range c.files {
		if err := c.writeFile(w, log); err != nil {
			return err
		}
	}
	return nil
}

func (c containerLogs) writeFile(w io.Writer, log logFile) error {
	file, err := nofollow.Open(log.root, c.id.Attempt.App.String(), c.id.String(), log.name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := writeStrings(w, log.name, strconv.FormatInt(info.Size(), 10)); err != nil {
		return err
	}
	if _, err := io.CopyN(w, file, info.Size()); err != nil {
		return fmt.Errorf("copying %s: %w", file.Name(), err)
	}
	return nil
}

func writeStrings(w io.Writer, texts ...string) error {
	for _, text := range texts {
		encoded := javaString(text)
		if len(encoded)-2 > math.MaxUint16 {
			return fmt.Errorf("%.20q... is longer than the format's %d bytes", text, math.MaxUint16)
		}
		if _, err := w.Write(encoded); err != nil {
			return err
		}
	}
	return nil
}

// javaString encodes text as DataOutput.writeUTF does: a 16-bit length, then
// each UTF-16 unit as if it were a character, with two bytes for NUL.
func javaString(text string) []byte {
	b := make([]byte, 2, 2+len(text))
	for _, u := range utf16.Encode([]rune(text)) {
		switch {
		case u != 0 && u < 0x80:
			b = append(b, byte(u))
		case u < 0x800:
			b = append(b, 0xc0|byte(u>>6), 0x80|byte(u)&0x3f)
		default:
			b = append(b, 0xe0|byte(u>>12), 0x80|byte(u>>6)&0x3f, 0x80|byte(u)&0x3f)
		}
	}
	binary.BigEndian.PutUint16(b, uint16(len(b)-2))
	return b
}

// cancellable stops a long copy when its context ends.
type cancellable struct {
	ctx context.Context
	w   io.Writer
}

func (c cancellable) Write(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.w.Write(p)
}
