package logarchive

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/internal/logfile/tfile"
	"github.com/fairisle/fairisle/internal/yarnid"
)

// Archive is a site's aggregated logs, open for reading.
type Archive struct {
	Place
	readDir func(dir string) ([]fs.FileInfo, error)
	open    func(name string) (file, error)
	close   func() error
}

type file interface {
	io.ReaderAt
	io.Closer
}

// Open reaches the file system that holds the logs, as the process's user.
func Open(ctx context.Context, site *siteconf.Conf) (*Archive, error) {
	place, err := Locate(site)
	if err != nil {
		return nil, err
	}
	switch place.Location.Scheme {
	case "file":
		return &Archive{place, readLocalDir, func(name string) (file, error) { return os.Open(name) }, func() error { return nil }}, nil
	case "hdfs":
		client, err := hadoopfs.Connect(ctx, site, place.Location.Authority, hadoopfs.Identity{})
		if err != nil {
			return nil, err
		}
		return &Archive{place, client.ReadDir, func(name string) (file, error) { return client.Open(name) }, client.Close}, nil
	}
	return nil, site.Errorf(place.Key, "logs can be read from hdfs: and file: only; use `yarn logs`")
}

func readLocalDir(dir string) (infos []fs.FileInfo, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	return infos, err
}

// Close ends any connection.
func (a *Archive) Close() error { return a.close() }

// Part is the file that one node wrote.
type Part struct {
	// Node is host:port.
	Node, Path string
	size       int64
}

// Parts lists the complete files of an application, of which there may be none.
func (a *Archive) Parts(user string, app yarnid.App) (parts []Part, err error) {
	for _, dir := range []string{a.Dir(user, app), a.olderDir(user, app)} {
		dir = path.Join(a.Location.Path, dir)
		infos, err := a.readDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, info := range infos {
			if !info.IsDir() && !strings.HasSuffix(info.Name(), TempSuffix) && !strings.HasPrefix(info.Name(), ".") {
				parts = append(parts, Part{nodeOf(info.Name()), path.Join(dir, info.Name()), info.Size()})
			}
		}
	}
	return parts, nil
}

// nodeOf reads HOST_PORT, after which a rolling upload has _TIME.
func nodeOf(name string) string {
	host, rest, _ := strings.Cut(name, "_")
	port, _, _ := strings.Cut(rest, "_")
	return host + ":" + port
}

// Log is one log file in a Part.
type Log struct {
	Container, Name string
	Size            int64
	// Content is good only during the visit.
	Content io.Reader
}

// Scan calls visit for each log in the part.
func (a *Archive) Scan(part Part, visit func(Log) error) error {
	f, err := a.open(part.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	err = tfile.Scan(f, part.size, func(key []byte, value io.Reader) error {
		// A key is a string after its length. The first few are about the application.
		if container := string(key[min(2, len(key)):]); strings.HasPrefix(container, "container_") {
			return scanContainer(container, value, visit)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("reading %s: %w", part.Path, err)
	}
	return nil
}

// scanContainer reads a run of files: name, length, content.
func scanContainer(container string, value io.Reader, visit func(Log) error) error {
	for {
		name, err := readString(value)
		if errors.Is(err, io.EOF) {
			return nil
		}
		length, lengthErr := readString(value)
		size, numberErr := strconv.ParseInt(length, 10, 64)
		if err := errors.Join(err, lengthErr, numberErr); err != nil {
			return err
		}
		content := io.LimitReader(value, size)
		if err := visit(Log{container, name, size, content}); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return err
		}
	}
}

// readString reads what Java's DataOutput.writeUTF wrote.
func readString(r io.Reader) (string, error) {
	var length uint16
	if err := binary.Read(r, binary.BigEndian, &length); err != nil {
		return "", err
	}
	text := make([]byte, length)
	_, err := io.ReadFull(r, text)
	return string(text), err
}
