package logagg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/internal/siteconf"
	"github.com/fairisle/fairisle/node-agent/internal/logagg/tfile"
)

const (
	enableKey      = "yarn.log-aggregation-enable"
	rootKey        = "yarn.nodemanager.remote-app-log-dir"
	suffixKey      = "yarn.nodemanager.remote-app-log-dir-suffix"
	groupKey       = "yarn.nodemanager.remote-app-log-dir.groupname"
	formatsKey     = "yarn.log-aggregation.file-formats"
	compressionKey = "yarn.nodemanager.log-aggregation.compression-type"
	rollingKey     = "yarn.nodemanager.log-aggregation.roll-monitoring-interval-seconds"
	policyKey      = "yarn.nodemanager.log-aggregation.policy.class"
)

type settings struct {
	site        *siteconf.Conf
	root        string // as configured
	location    hadoopfs.Location
	suffix      string
	group       string
	compression tfile.Compression
}

func readSettings(site *siteconf.Conf, logger hclog.Logger) (settings, error) {
	r := site.Reader()
	format := formatName(site, logger)
	// A format may have a directory and a suffix of its own.
	own, key := "yarn.log-aggregation."+format+".remote-app-log-dir", rootKey
	if r.Get(own) != "" {
		key = own
	}
	s := settings{
		site:        site,
		root:        r.Get(key),
		location:    hadoopfs.Parse(r.Get(key)),
		suffix:      cmp.Or(r.Get(own+"-suffix"), r.Get(suffixKey)+"-"+strings.ToLower(format)),
		group:       r.Get(groupKey),
		compression: tfile.Compression(r.Get(compressionKey)),
	}
	if s.location.Scheme == "" {
		fs := hadoopfs.Parse(r.Get("fs.defaultFS"))
		s.location.Scheme, s.location.Authority = cmp.Or(fs.Scheme, "file"), fs.Authority
	}
	if !path.IsAbs(s.location.Path) {
		r.Failf(key, "%q is not an absolute path or URI", s.root)
	}
	if s.location.Scheme != "file" && s.location.Scheme != "hdfs" {
		logger.Warn("logs can be aggregated to hdfs: and file: only, so they will stay on this node", key, s.root)
	}
	if s.compression != tfile.None && s.compression != tfile.Gzip {
		logger.Warn("this compression is not supported; using gz", compressionKey, s.compression)
		s.compression = tfile.Gzip
	}
	if r.Duration(rollingKey, time.Second) > 0 {
		logger.Warn("rolling aggregation is not supported; logs are uploaded when their application ends", "key", rollingKey)
	}
	if policy := r.Get(policyKey); policy != "" && !strings.HasSuffix(policy, ".AllContainerLogAggregationPolicy") {
		logger.Warn("aggregation policies are not supported; every container's logs are uploaded", "key", policyKey)
	}
	return s, r.Err()
}

// formatName returns the site's name for the TFile format, which is part of
// the path. Readers try the listed formats in order and stop at the first with
// any file, while NodeManagers write the first.
func formatName(site *siteconf.Conf, logger hclog.Logger) string {
	formats := site.List(formatsKey)
	i := slices.IndexFunc(formats, func(name string) bool {
		class := site.Get("yarn.log-aggregation.file-controller." + name + ".class")
		return strings.HasSuffix(class, ".LogAggregationTFileController")
	})
	if i < 0 {
		logger.Warn("logs are written as TFile; list that format, or `yarn logs` will not find them", "key", formatsKey)
		return "TFile"
	}
	if i > 0 {
		logger.Warn("logs are written as TFile; list that format first, or `yarn logs` will miss them "+
			"for applications that also ran on NodeManagers", "key", formatsKey)
	}
	return formats[i]
}

// open reaches the log root, creating it if need be, on behalf of a user.
func (a *Aggregator) open(ctx context.Context, user string) (store, error) {
	switch a.location.Scheme {
	case "file":
		return openDir(a.location.Path, a.group)
	case "hdfs":
		return a.openHDFS(ctx, user)
	default:
		return nil, fmt.Errorf("the file system %s: %w", a.location.Scheme, errors.ErrUnsupported)
	}
}
