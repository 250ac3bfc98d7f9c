package settings

import (
	"os/exec"
	"strings"
	"time"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/node-agent/internal/health"
)

func (r *reader) disks() (health.DiskLimits, time.Duration) {
	limits := health.DiskLimits{MaxUsedPercent: 100, ResumeUsedPercent: 100}
	if !r.Bool(keys.DiskCheck) {
		return limits, 0
	}
	limits.MinHealthy = r.Float(keys.MinHealthyDisks)
	if r.Bool(keys.DiskUtilizationCheck) {
		limits.MaxUsedPercent = r.Float(keys.DiskMaxUtilization)
		limits.ResumeUsedPercent = min(limits.MaxUsedPercent, r.Float(firstSet(r, keys.DiskResumeUtilization, keys.DiskMaxUtilization)))
	}
	if r.Bool(keys.DiskFreeSpaceCheck) {
		limits.MinFreeMB = r.Int64(keys.DiskMinFreeMB)
		limits.ResumeFreeMB = max(limits.MinFreeMB, r.Int64(keys.DiskResumeFreeMB))
	}
	return limits, r.interval(keys.DiskCheckInterval)
}

func (r *reader) scripts() []*health.Script {
	var scripts []*health.Script
	for _, name := range r.List(keys.HealthScripts) {
		path := r.Get(keys.HealthScriptPath.For(name))
		if path == "" {
			continue
		}
		if _, err := exec.LookPath(path); err != nil {
			r.warnf(keys.HealthScriptPath.For(name), "the health script is not used: %v", err)
			continue
		}
		scripts = append(scripts, &health.Script{
			Path: path, Args: strings.Fields(strings.Join(r.List(keys.HealthScriptArguments.For(name)), " ")),
			Interval: r.interval(firstSet(r, keys.HealthScriptInterval.For(name), keys.HealthInterval)),
			Timeout:  r.interval(firstSet(r, keys.HealthScriptTimeout.For(name), keys.HealthTimeout)),
		})
	}
	return scripts
}
