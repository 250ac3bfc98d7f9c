// Package hadoopfs reaches files as a Hadoop client does: by URI, on local disk
// or on HDFS, with the site's client settings.
package hadoopfs

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// Location is a parsed URI.
type Location struct {
	// Scheme is in lower case, and empty for a plain path.
	Scheme string
	// Authority is host, host:port or a nameservice. It may be empty.
	Authority string
	Path      string
}

// Parse splits a URI as Hadoop's Path does, in which %, ? and # are ordinary
// characters.
func Parse(uri string) Location {
	scheme, rest, found := strings.Cut(uri, ":")
	if !found || strings.Contains(scheme, "/") {
		return Location{Path: uri}
	}
	l := Location{Scheme: strings.ToLower(scheme), Path: rest}
	if rest, found := strings.CutPrefix(rest, "//"); found {
		authority, path, _ := strings.Cut(rest, "/")
		l.Authority, l.Path = authority, "/"+path
	}
	return l
}

// ReadFile returns up to limit bytes of a file. A plain path is on local disk.
// A missing file gives an error that matches fs.ErrNotExist.
func ReadFile(conf *siteconf.Conf, who Identity, uri string, limit int64) ([]byte, error) {
	switch l := Parse(uri); l.Scheme {
	case "", "file":
		file, err := os.Open(l.Path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(file, limit))
	case "hdfs":
		return readHDFS(conf, who, l, limit)
	default:
		return nil, fmt.Errorf("cannot read %s: the file system %s: is not supported, only file: and hdfs: are", uri, l.Scheme)
	}
}

func readHDFS(conf *siteconf.Conf, who Identity, l Location, limit int64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	client, err := Connect(ctx, conf, l.Authority, who)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	file, err := client.Open(l.Path)
	if err != nil {
		return nil, fmt.Errorf("on HDFS: %w", err)
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// List returns the names in a directory, which is found as ReadFile finds a file.
func List(conf *siteconf.Conf, who Identity, uri string) ([]string, error) {
	switch l := Parse(uri); l.Scheme {
	case "", "file":
		dir, err := os.Open(l.Path)
		if err != nil {
			return nil, err
		}
		defer dir.Close()
		return dir.Readdirnames(0)
	case "hdfs":
		return listHDFS(conf, who, l)
	default:
		return nil, fmt.Errorf("cannot list %s: the file system %s: is not supported, only file: and hdfs: are", uri, l.Scheme)
	}
}

func listHDFS(conf *siteconf.Conf, who Identity, l Location) ([]string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	client, err := Connect(ctx, conf, l.Authority, who)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	dir, err := client.Open(l.Path)
	if err != nil {
		return nil, fmt.Errorf("on HDFS: %w", err)
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}
