package logagg

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/logfile/logarchive"
	"github.com/fairisle/fairisle/internal/logfile/tfile"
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
	s := settings{Place: place, site: site, group: r.Get(keys.RemoteLogDirGroup), compression: tfile.Compression(r.Get(keys.LogCompression))}
	switch {
	case s.Rank < 0:
		r.Failf(keys.LogFormats, "the agent writes only TFile, and `yarn logs` would not find its logs; list that format, or keep this node's NodeManager")
	case s.Rank > 0:
		logger.Warn("logs are written as TFile; list that format first, or `yarn logs` will miss them "+
			"for applications that also ran on NodeManagers", "key", keys.LogFormats.Name())
	}
	if s.Location.Scheme != "file" && s.Location.Scheme != "hdfs" {
		logger.Warn("logs can be aggregated to hdfs: and file: only, so they will stay on this node", s.Key.Name(), s.Root)
	}
	if s.compression != tfile.None && s.compression != tfile.Gzip {
		logger.Warn("this compression is not supported; using gz", keys.LogCompression.Name(), s.compression)
		s.compression = tfile.Gzip
	}
	if r.Duration(keys.LogRollInterval) > 0 {
		logger.Warn("rolling aggregation is not supported; logs are uploaded when their application ends", "key", keys.LogRollInterval.Name())
	}
	if s.policy = (Policy{r.Get(keys.LogPolicy), r.Get(keys.LogPolicyParameters)}); !s.policy.Known() {
		logger.Warn("this policy is not one of Hadoop's own; every container's logs are uploaded", keys.LogPolicy.Name(), s.policy.Class)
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
