package localcache

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/colinmarc/hdfs/v2"

	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/internal/siteconf"
)

// Source is a file system that resources come from.
type Source interface {
	Stat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.FileInfo, error)
	Open(path string) (io.ReadCloser, error)
	Close() error
}

// Opener connects, as user, to the file system that holds a resource.
type Opener func(key Key, user string) (Source, error)

// Sources returns the Opener for local files and HDFS.
func Sources(conf *siteconf.Conf) Opener {
	return func(key Key, user string) (Source, error) {
		scheme := key.Scheme
		if scheme == "" {
			scheme = hadoopfs.Parse(conf.Get("fs.defaultFS")).Scheme
		}
		switch scheme {
		case "file", "":
			return localSource{}, nil
		case "hdfs":
			client, err := hadoopfs.Dial(conf, key.Authority, user)
			return hdfsSource{client}, err
		}
		return nil, fmt.Errorf("the Fairisle agent does not support the file system %q, only file and hdfs", scheme)
	}
}

type hdfsSource struct{ *hdfs.Client }

// Open refuses a striped file, whose blocks the client cannot put together.
func (s hdfsSource) Open(path string) (io.ReadCloser, error) {
	file, err := s.Client.Open(path)
	if err != nil {
		return nil, err
	}
	if status, ok := file.Stat().Sys().(*hdfs.FileStatus); ok && status.GetEcPolicy() != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s is erasure-coded, and the Fairisle agent reads only replicated files", path)
	}
	return file, nil
}

type localSource struct{}

func (localSource) Stat(path string) (fs.FileInfo, error)   { return os.Stat(path) }
func (localSource) Open(path string) (io.ReadCloser, error) { return os.Open(path) }
func (localSource) Close() error                            { return nil }

// ReadDir follows links, as Hadoop's local file system does. The kernel's limit
// on links in one path ends a cycle.
func (localSource) ReadDir(path string) ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	infos := make([]fs.FileInfo, len(entries))
	for i, entry := range entries {
		if infos[i], err = os.Stat(filepath.Join(path, entry.Name())); err != nil {
			return nil, err
		}
	}
	return infos, nil
}
