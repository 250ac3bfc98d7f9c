package settings

import (
	"os/exec"
	"strings"
	"time"

	"github.com/fairisle/fairisle/node-agent/internal/health"
)

func (r *reader) disks() (health.DiskLimits, time.Duration) {
	const key = nm + "disk-health-checker."
	limits := health.DiskLimits{MaxUsedPercent: 100, ResumeUsedPercent: 100}
	if !r.Bool(key + "enable") {
		return limits, 0
	}
	limits.MinHealthy = r.Float(key + "min-healthy-disks")
	if r.Bool(key + "disk-utilization-threshold.enabled") {
		const most = key + "max-disk-utilization-per-disk-percentage"
		limits.MaxUsedPercent = r.Float(most)
		limits.ResumeUsedPercent = min(limits.MaxUsedPercent, r.Float(r.firstSet(key+"disk-utilization-watermark-low-per-disk-percentage", most)))
	}
	if r.Bool(key + "disk-free-space-threshold.enabled") {
		limits.MinFreeMB = r.Int64(key + "min-free-space-per-disk-mb")
		limits.ResumeFreeMB = max(limits.MinFreeMB, r.Int64(key+"min-free-space-per-disk-watermark-high-mb"))
	}
	return limits, r.interval(key + "interval-ms")
}

func (r *reader) scripts() []*health.Script {
	const key = nm + "health-checker."
	var scripts []*health.Script
	for _, name := range r.List(key + "scripts") {
		own := key + name + "."
		path := r.Get(own + "path")
		if path == "" {
			continue
		}
		if _, err := exec.LookPath(path); err != nil {
			r.warnf(own+"path", "the health script is not used: %v", err)
			continue
		}
		scripts = append(scripts, &health.Script{
			Path: path, Args: strings.Fields(strings.Join(r.List(own+"opts"), " ")),
			Interval: r.interval(r.firstSet(own+"interval-ms", key+"interval-ms")),
			Timeout:  r.interval(r.firstSet(own+"timeout-ms", key+"timeout-ms")),
		})
	}
	return scripts
}
