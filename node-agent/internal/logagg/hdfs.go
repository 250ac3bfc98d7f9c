package logagg

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/fairisle/fairisle/internal/hadoopfs"
)

const (
	// stallTimeout bounds each write to a DataNode, not the whole upload.
	stallTimeout = 5 * time.Minute
	// The client passes modes on as numbers, in which the sticky bit is not Go's.
	hdfsRootMode = 0o1777
)

// hdfsStore acts as the application's user, who so owns the logs.
type hdfsStore struct {
	client *hdfs.Client
	root   string
}

func (a *Aggregator) openHDFS(ctx context.Context, app App) (store, error) {
	remote, err := a.dialHDFS(ctx, hadoopfs.Identity{User: app.User, Tokens: app.Tokens})
	if err != nil {
		return nil, err
	}
	if _, err = remote.client.Stat(remote.root); errors.Is(err, fs.ErrNotExist) {
		err = a.createHDFSRoot(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, remote.Close())
	}
	return remote, nil
}

func (a *Aggregator) dialHDFS(ctx context.Context, who hadoopfs.Identity) (*hdfsStore, error) {
	client, err := hadoopfs.Connect(ctx, a.site, a.Location.Authority, who)
	return &hdfsStore{client, a.Location.Path}, err
}

// createHDFSRoot acts as the agent's own user, so that no application's user
// comes to own the directory that all share.
func (a *Aggregator) createHDFSRoot(ctx context.Context) error {
	own, err := a.dialHDFS(ctx, hadoopfs.Identity{Login: a.login})
	if err != nil {
		return err
	}
	defer own.Close()
	if err := own.client.MkdirAll(path.Dir(own.root), 0o755); err != nil {
		return err
	}
	if err := own.client.MkdirAll(own.root, hdfsRootMode); err != nil {
		return err
	}
	group := a.group
	// Not the process's group: an agent that is root logs in as another user.
	if groups := a.groups(a.login.User()); group == "" && len(groups) > 0 {
		group = groups[0]
	}
	if err := own.client.Chown(own.root, "", group); err != nil {
		a.logger.Warn("cannot set the log root's group, so a history server may be unable to read it", "error", err)
	}
	return nil
}

func (h *hdfsStore) Mkdir(name string, mode fs.FileMode) error {
	return h.client.Mkdir(path.Join(h.root, name), mode)
}

func (h *hdfsStore) Create(name string) (io.WriteCloser, error) {
	file, err := h.client.Create(path.Join(h.root, name))
	return hdfsFile{file}, err
}

func (h *hdfsStore) Chmod(name string, mode fs.FileMode) error {
	return h.client.Chmod(path.Join(h.root, name), mode)
}

func (h *hdfsStore) Rename(from, to string) error {
	return h.client.Rename(path.Join(h.root, from), path.Join(h.root, to))
}

func (h *hdfsStore) Remove(name string) error { return h.client.Remove(path.Join(h.root, name)) }

func (h *hdfsStore) Close() error { return h.client.Close() }

type hdfsFile struct{ file *hdfs.FileWriter }

func (f hdfsFile) Write(p []byte) (int, error) {
	if err := f.file.SetDeadline(time.Now().Add(stallTimeout)); err != nil {
		return 0, err
	}
	return f.file.Write(p)
}

// Close waits until the NameNode has heard of the last block. Before that it
// reports too short a length, and readers look for the index at the end.
func (f hdfsFile) Close() error {
	const longestPause = 15 * time.Second
	for pause := 50 * time.Millisecond; ; pause *= 2 {
		err := f.file.Close()
		if !errors.Is(err, hdfs.ErrReplicating) || pause > longestPause {
			return err
		}
		time.Sleep(pause)
	}
}
