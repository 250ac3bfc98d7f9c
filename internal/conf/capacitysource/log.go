package capacitysource

import (
	"github.com/hashicorp/go-hclog"

	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/policy/capacity/conffile"
)

// LogWarnings is for a configuration that has loaded. previous is nil unless it replaces one.
func LogWarnings(log hclog.Logger, result conffile.Result, previous *capacity.Config) {
	for _, finding := range result.Findings {
		log.Warn(finding.In(conffile.FileName))
	}
	if previous != nil && fixedAtStart(previous.Site) != fixedAtStart(result.Config.Site) {
		log.Warn("the locality delays, and whether and how fast the monitor preempts, change only with a restart or a failover")
	}
}

func fixedAtStart(site capacity.Site) capacity.Site {
	site.AutoRefresh, site.AutoRefreshInterval, site.UserMetrics = false, 0, false
	return site
}
