package settings

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/fairisle/fairisle/node-agent/internal/cgroup"
	"github.com/fairisle/fairisle/node-agent/internal/containers"
	"github.com/fairisle/fairisle/node-agent/internal/launch"
	"github.com/fairisle/fairisle/node-agent/internal/limits"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

func (r *reader) rules(capacity *yarnpb.Resource) containers.Rules {
	return containers.Rules{
		Launch: launch.Node{
			Env: r.inheritedEnv(), AdminEnv: r.adminEnv(),
			ForcePath: r.Get(nm + "force.path"), DebugInfo: r.Bool(nm + "log-container-debug-info.enabled"),
		},
		Limits:           r.limits(capacity),
		Home:             cmp.Or(r.Get(nm+"user-home-dir"), "/home/"),
		KillGrace:        r.Duration(nm+"sleep-delay-before-sigkill.ms", time.Millisecond),
		RetryInterval:    r.Duration(nm+"container-retry-minimum-interval-ms", time.Millisecond),
		StderrBytes:      r.stderrBytes(),
		KeepLogs:         r.Duration(nm+"log.retain-seconds", time.Second),
		KeepUploadedLogs: !r.Bool("yarn.log-aggregation.enable-local-cleanup"),
		KeepFiles:        r.Duration(nm+"delete.debug-delay-sec", time.Second),
	}
}

func (r *reader) stderrBytes() int64 {
	const key, most = nm + "container.stderr.tail.bytes", 64 << 10
	if r.Get(key) == "" {
		return 4096
	}
	return min(r.atLeast(key, 0), most)
}

// inheritedEnv picks the whitelisted variables. Where the agent lacks one that
// Hadoop's start scripts would have set, it works the value out.
func (r *reader) inheritedEnv() map[string]string {
	implied := map[string]string{"HADOOP_CONF_DIR": r.Dir()}
	if java, err := exec.LookPath("java"); err == nil {
		if java, err = filepath.EvalSymlinks(java); err == nil {
			implied["JAVA_HOME"] = filepath.Dir(filepath.Dir(java))
		}
	}
	env := map[string]string{"MALLOC_ARENA_MAX": cmp.Or(os.Getenv("MALLOC_ARENA_MAX"), "4")}
	for _, name := range r.List(nm + "env-whitelist") {
		if value := cmp.Or(os.Getenv(name), implied[name]); value != "" {
			env[name] = value
		}
	}
	return env
}

// assignment matches NAME=value in a list. Commas inside quotes are part of the value.
var assignment = regexp.MustCompile(`(?:^|,)\s*([A-Za-z_]\w*)\s*=((?:'[^']*'|"[^"]*"|[^,])*)`)

func (r *reader) adminEnv() map[string]string {
	const key = nm + "admin-env"
	env := map[string]string{}
	for _, match := range assignment.FindAllStringSubmatch(r.Get(key), -1) {
		env[match[1]] = strings.TrimSpace(match[2])
	}
	for _, single := range r.Keys(key + ".") {
		env[strings.TrimPrefix(single, key+".")] = r.Get(single)
	}
	return env
}

func (r *reader) limits(capacity *yarnpb.Resource) limits.Policy {
	const cgroups = nm + "linux-container-executor.cgroups."
	policy := limits.Policy{
		CheckPhysical: r.Bool(nm + "pmem-check-enabled"),
		// Hadoop's default is true, which kills healthy JVMs and Go programs for
		// address space that they never touch.
		CheckVirtual: strings.EqualFold(r.Get(nm+"vmem-check-enabled"), "true") && r.IsSet(nm+"vmem-check-enabled"),
		VirtualRatio: r.Float(nm + "vmem-pmem-ratio"),
	}
	if policy.VirtualRatio < 1 {
		r.Failf(nm+"vmem-pmem-ratio", "it must be at least 1")
	}
	var err error
	policy.Cgroups, err = cgroup.Find(cmp.Or(r.Get(cgroups+"mount-path"), "/sys/fs/cgroup"), r.Get(cgroups+"hierarchy"))
	if err != nil && r.IsSet(cgroups+"hierarchy") {
		r.warnf(cgroups+"hierarchy", "%v; memory is limited by watching processes, and CPU is not limited", err)
	}
	if r.Bool(cgroups + "strict-resource-usage") {
		policy.CPUsPerVCore = r.cpus() / float64(max(capacity.GetVirtualCores(), 1))
	}
	return policy
}
