// Package logagg uploads a finished application's container logs to HDFS or a
// shared directory, where `yarn logs` and the history servers look for them.
//
// Each node writes one file for each application:
//
//	ROOT/USER/bucket-SUFFIX/NNNN/APPLICATION/HOST_PORT
//
// The package never deletes a local log. That is for the caller, once Upload
// has succeeded.
package logagg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/logfile/logarchive"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/node-agent/internal/account"
	"github.com/fairisle/fairisle/proto/credentials"
)

// Hadoop's modes: any user may make a directory in the root, and the root's
// group, which the history server belongs to, may read and delete what is in it.
const (
	rootMode = fs.ModeSticky | 0o777
	dirMode  = 0o770
	fileMode = 0o640

	maxUploads = 8
)

// App describes the logs of one application on one node.
type App struct {
	ID   yarnid.App
	User string
	Node string // host:port
	// LogDirs are the node's log roots, which hold APPLICATION/CONTAINER/FILE.
	LogDirs []string
	// ACLs are keyed by access type: VIEW_APP, MODIFY_APP.
	ACLs map[string]string
	// Include and Exclude are regular expressions for file names; empty ones
	// filter nothing.
	Include, Exclude string
	// Skipped lists the containers that the aggregation policy leaves out.
	Skipped []string
	// Account writes to a mounted directory, and Tokens open a secure HDFS.
	Account *account.Account
	Tokens  *credentials.Credentials
}

// Aggregator uploads logs. It is safe for concurrent use.
type Aggregator struct {
	// login is the agent's own, with which it makes the directory that all users share.
	login *security.Login
	// groups lists a user's groups, the primary one first.
	groups func(user string) []string

	settings
	logger hclog.Logger
	slots  chan struct{}
	pauses []time.Duration // before each retry
}

// New reads the site's settings, without touching the remote file system. It
// returns nil if log aggregation is off.
func New(site *siteconf.Conf, login *security.Login, groups func(user string) []string, logger hclog.Logger) (*Aggregator, error) {
	if !site.Bool(keys.LogAggregation) {
		return nil, nil
	}
	settings, err := readSettings(site, logger)
	if err != nil {
		return nil, err
	}
	return &Aggregator{
		login:    login,
		groups:   groups,
		settings: settings,
		logger:   logger,
		slots:    make(chan struct{}, maxUploads),
		// Long enough in all for a NameNode to fail over.
		pauses: []time.Duration{2 * time.Second, 15 * time.Second, time.Minute},
	}, nil
}

// Upload writes the application's logs, whose containers must have exited.
// Readers see the whole file or none, and a second upload replaces the first.
// With no logs on the node it writes nothing.
func (a *Aggregator) Upload(ctx context.Context, app App) error {
	if err := a.upload(ctx, app); err != nil {
		return fmt.Errorf("uploading the logs of %s to %s: %w", app.ID, a.Root, err)
	}
	return nil
}

func (a *Aggregator) upload(ctx context.Context, app App) error {
	for _, name := range []string{app.User, app.Node} {
		if !fs.ValidPath(name) || name == "." || strings.Contains(name, "/") {
			return fmt.Errorf("%q cannot be the name of a file", name)
		}
	}
	containers, err := findLogs(app)
	if err != nil || len(containers) == 0 {
		return err
	}
	for tried := 0; ; tried++ {
		err := a.try(ctx, app, containers)
		lasting := errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported)
		if err == nil || lasting || tried == len(a.pauses) || ctx.Err() != nil {
			return err
		}
		a.logger.Warn("a log upload failed and will be tried again", "application", app.ID, "error", err)
		select {
		case <-time.After(a.pauses[tried]):
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		}
	}
}

func (a *Aggregator) try(ctx context.Context, app App, containers []containerLogs) error {
	select {
	case a.slots <- struct{}{}:
		defer func() { <-a.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	remote, err := a.open(ctx, app)
	if err != nil {
		return err
	}
	defer remote.Close()
	return app.Account.Do(func() error { return a.write(ctx, remote, app, containers) })
}

func (a *Aggregator) write(ctx context.Context, remote store, app App, containers []containerLogs) error {
	dir := a.Dir(app.User, app.ID)
	if err := makeDirs(remote, dir); err != nil {
		return err
	}
	name := path.Join(dir, strings.ReplaceAll(app.Node, ":", "_"))
	temp := name + logarchive.TempSuffix
	if err := remote.Remove(temp); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := remote.Create(temp)
	if err != nil {
		return err
	}
	err = errors.Join(writeArchive(ctx, file, a.compression, app, containers), file.Close())
	if err == nil {
		err = remote.Chmod(temp, fileMode)
	}
	if err == nil {
		err = remote.Rename(temp, name)
	}
	if err != nil {
		_ = remote.Remove(temp) // or else the next upload does
	}
	return err
}

// makeDirs starts from the deepest directory, because every node of a job
// comes here and all but the first find it made.
func makeDirs(remote store, dir string) error {
	err := remote.Mkdir(dir, dirMode)
	if parent := path.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != "." {
		if err = makeDirs(remote, parent); err == nil {
			err = remote.Mkdir(dir, dirMode)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
