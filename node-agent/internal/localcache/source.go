package localcache

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/colinmarc/hdfs/v2"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/node-agent/internal/account"
	"github.com/fairisle/fairisle/proto/credentials"
)

// Source is a file system that resources come from.
type Source interface {
	Stat(path string) (fs.FileInfo, error)
	ReadDir(path string) ([]fs.FileInfo, error)
	Open(path string) (io.ReadCloser, error)
	Close() error
}

// Requester is whose rights a resource is read with.
type Requester struct {
	User string
	// Account reads local files, and Tokens open a secure HDFS.
	Account *account.Account
	Tokens  *credentials.Credentials
}

// Opener connects to the file system that holds a resource, until ctx ends.
type Opener func(ctx context.Context, key Key, who Requester) (Source, error)

// Sources returns the Opener for local files and HDFS.
func Sources(conf *siteconf.Conf) Opener {
	return func(ctx context.Context, key Key, who Requester) (Source, error) {
		scheme := key.Scheme
		if scheme == "" {
			scheme = hadoopfs.Parse(conf.Get(keys.DefaultFS)).Scheme
		}
		switch scheme {
		case "file", "":
			return localSource{who.Account}, nil
		case "hdfs":
			client, err := hadoopfs.Connect(ctx, conf, key.Authority, hadoopfs.Identity{User: who.User, Tokens: who.Tokens})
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

type localSource struct{ as *account.Account }

func (s localSource) Stat(path string) (info fs.FileInfo, err error) {
	err = s.as.Do(func() error {
		info, err = os.Stat(path)
		return err
	})
	return info, err
}

// Open looks again at what it has opened. The user may have put a pipe in the
// file's place, and a read of that would outlast its context.
func (s localSource) Open(path string) (io.ReadCloser, error) {
	file, err := s.as.Open(path)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, cmp.Or(err, fmt.Errorf("%s is no longer a file", path))
	}
	return file, nil
}

func (localSource) Close() error { return nil }

// ReadDir follows links, as Hadoop's local file system does. The kernel's limit
// on links in one path ends a cycle.
func (s localSource) ReadDir(path string) ([]fs.FileInfo, error) {
	names, err := s.as.ReadDir(path)
	if err != nil {
		return nil, err
	}
	infos := make([]fs.FileInfo, len(names))
	for i, name := range names {
		if infos[i], err = s.Stat(filepath.Join(path, name)); err != nil {
			return nil, err
		}
	}
	return infos, nil
}
