package logagg

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/logfile/logarchive"
	"github.com/fairisle/fairisle/internal/logfile/tfile"
)

const (
	enableKey      = logarchive.EnableKey
	groupKey       = "yarn.nodemanager.remote-app-log-dir.groupname"
	formatsKey     = logarchive.FormatsKey
	compressionKey = "yarn.nodemanager.log-aggregation.compression-type"
	rollingKey     = "yarn.nodemanager.log-aggregation.roll-monitoring-interval-seconds"
	policyKey      = "yarn.nodemanager.log-aggregation.policy.class"
	parametersKey  = "yarn.nodemanager.log-aggregation.policy.parameters"
)

type settings struct {
	logarchive.Place
	site        *siteconf.Conf
	group       string
	compression tfile.Compression
	policy      Policy
}

func readSettings(site *siteconf.Conf, logger hclog.Logger) (settings, error) {
	place, err := logarchive.Locate(site)
	if err != nil {
		return settings{}, err
	}
	r := site.Reader()
	s := settings{Place: place, site: site, group: r.Get(groupKey), compression: tfile.Compression(r.Get(compressionKey))}
	switch {
	case s.Rank < 0:
		r.Failf(formatsKey, "the agent writes only TFile, and `yarn logs` would not find its logs; list that format, or keep this node's NodeManager")
	case s.Rank > 0:
		logger.Warn("logs are written as TFile; list that format first, or `yarn logs` will miss them "+
			"for applications that also ran on NodeManagers", "key", formatsKey)
	}
	if s.Location.Scheme != "file" && s.Location.Scheme != "hdfs" {
		logger.Warn("logs can be aggregated to hdfs: and file: only, so they will stay on this node", s.Key, s.Root)
	}
	if s.compression != tfile.None && s.compression != tfile.Gzip {
		logger.Warn("this compression is not supported; using gz", compressionKey, s.compression)
		s.compression = tfile.Gzip
	}
	if r.Duration(rollingKey, time.Second) > 0 {
		logger.Warn("rolling aggregation is not supported; logs are uploaded when their application ends", "key", rollingKey)
	}
	if s.policy = (Policy{r.Get(policyKey), r.Get(parametersKey)}); !s.policy.Known() {
		logger.Warn("this policy is not one of Hadoop's own; every container's logs are uploaded", policyKey, s.policy.Class)
		s.policy.Class = ""
	}
	return s, r.Err()
}

// open reaches the log root, creating it if need be, on behalf of a user.
func (a *Aggregator) open(ctx context.Context, app App) (store, error) {
	switch a.Location.Scheme {
	case "file":
		return openDir(a.Location.Path, a.group, app.Account)
	case "hdfs":
		return a.openHDFS(ctx, app)
	default:
		return nil, fmt.Errorf("the file system %s: %w", a.Location.Scheme, errors.ErrUnsupported)
	}
}
