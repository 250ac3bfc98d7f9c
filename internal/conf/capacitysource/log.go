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
	if previous != nil && previous.Site.MemoryOnly != result.Config.Site.MemoryOnly {
		log.Warn("the resource calculator changes only with a restart or a failover")
	}
}
