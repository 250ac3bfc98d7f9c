// Package settings reads every site property that the ResourceManager honours,
// and warns of those that it does not.
package settings

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/internal/auth/principal"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/internal/conf/schedconf"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/conf/statedir"
	"github.com/fairisle/fairisle/rm/internal/auth/delegation"
	"github.com/fairisle/fairisle/rm/internal/auth/renewer"
	"github.com/fairisle/fairisle/rm/internal/auth/tokens"
	"github.com/fairisle/fairisle/rm/internal/cluster"
	"github.com/fairisle/fairisle/rm/internal/ha"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/trackerrpc"
)

const (
	rm          = "yarn.resourcemanager."
	recoveryKey = rm + "recovery.enabled"
)

// Settings are what a ResourceManager starts with.
type Settings struct {
	Client, Scheduler, Tracker, Admin, Web Endpoint
	// Proxy is the host:port of a separate web proxy, if the site has one.
	Proxy string

	Cluster cluster.Settings
	Tokens  tokens.Settings
	Nodes   trackerrpc.Settings

	Delegation delegation.Settings
	Renewal    renewer.Settings

	// StateDir is empty if the site has turned recovery off.
	StateDir string
	// Unplaced is nil unless StateDir is only the default, which may not last.
	Unplaced *statedir.Cluster
	// HA is nil unless the state is in ZooKeeper instead.
	HA *ha.Settings
	// Peers are the web addresses of the other ResourceManagers.
	Peers []string

	LaunchTimeout time.Duration
	// StallTimeout is how long the scheduler may take to answer.
	StallTimeout time.Duration
	// PollInterval is how often the allocation file is read; zero is never.
	PollInterval time.Duration
}

// Read returns an error that names every bad or unsafe setting.
func Read(conf *siteconf.Conf) (*Settings, error) {
	r := reader{conf.Reader()}
	scheduler, err := schedconf.Read(r.Reader)
	id := r.ownID()
	s := &Settings{
		Client:        r.endpoint("address", id),
		Scheduler:     r.endpoint("scheduler.address", id),
		Tracker:       r.endpoint("resource-tracker.address", id),
		Admin:         r.endpoint("admin.address", id),
		Web:           r.endpoint(strings.TrimPrefix(webport.ResourceManager.AddressKey(conf), rm), id),
		Proxy:         r.Get("yarn.web-proxy.address"),
		Cluster:       r.cluster(),
		Nodes:         r.nodes(scheduler.HeartbeatInterval),
		Delegation:    r.delegation(),
		Renewal:       r.renewal(),
		StateDir:      stateDir(conf),
		HA:            r.zooKeeper(id),
		Peers:         r.peers(id),
		LaunchTimeout: r.launchTimeout(),
		StallTimeout:  r.positive("fairisle.scheduler.stall-timeout", time.Millisecond),
		PollInterval:  max(r.Duration("fairisle.allocation.poll-interval", time.Millisecond), 0),
	}
	s.Cluster.Scheduler = scheduler
	if !conf.IsSet(statedir.Key) {
		s.Unplaced = &statedir.Cluster{ConfDir: conf.Dir(), Address: r.Address(rm + "address"), ID: s.Cluster.ClusterID, Default: s.StateDir}
	}
	if s.HA != nil {
		s.Cluster.SubmissionBytes = s.HA.Store.MaxSubmission()
	}
	s.Tokens = tokens.Settings{
		AMRM:          r.keys("am-rm-tokens", s.Cluster.AMExpiry),
		Node:          r.keys("nm-tokens", s.Cluster.NodeExpiry),
		Container:     r.keys("container-tokens", s.Cluster.NodeExpiry),
		ContainerLife: s.Cluster.ContainerExpiry,
	}
	if r.Err() == nil && s.Cluster.NodeExpiry <= scheduler.HeartbeatInterval {
		r.Failf(nodeExpiryKey, "must be longer than the heartbeat interval, %s", scheduler.HeartbeatInterval)
	}
	return s, errors.Join(security.Check(conf), err, r.Err())
}

// stateDir honours a site that turns recovery off, but does not wait to be asked.
func stateDir(conf *siteconf.Conf) string {
	if conf.IsSet(recoveryKey) && !conf.Bool(recoveryKey) {
		return ""
	}
	return conf.Get(statedir.Key)
}

type reader struct{ *siteconf.Reader }

func (r reader) atLeast(key string, least int) int {
	n := r.Int(key)
	if n < least {
		r.Failf(key, "must be at least %d", least)
	}
	return n
}

func (r reader) positive(key string, unit time.Duration) time.Duration {
	return r.PositiveDuration(key, unit)
}

const nodeExpiryKey = "yarn.nm.liveness-monitor.expiry-interval-ms"

func (r reader) cluster() cluster.Settings {
	s := cluster.Settings{
		Policy:            cluster.Policy{Admins: Admins(r.Conf), Operator: principal.ShortName(siteconf.UserName()), MaxPriority: schedconf.ReadMaxPriority(r.Reader)},
		Limits:            r.limits(),
		ClientTokens:      strings.EqualFold(r.Get("hadoop.security.authentication"), "kerberos"),
		ClusterID:         r.Get(rm + "cluster-id"),
		NodeExpiry:        r.positive(nodeExpiryKey, time.Millisecond),
		AMExpiry:          r.positive("yarn.am.liveness-monitor.expiry-interval-ms", time.Millisecond),
		ContainerExpiry:   r.positive(rm+"rm.container-allocation.expiry-interval-ms", time.Millisecond),
		DefaultAttempts:   r.atLeast(rm+"am.max-attempts", 1),
		History:           r.atLeast(rm+"max-completed-applications", 0),
		DiagnosticsLimit:  1024 * r.atLeast("yarn.app.attempt.diagnostics.limit.kc", 1),
		MaxTags:           r.atLeast(rm+"application.max-tags", 0),
		MaxTagLength:      r.atLeast(rm+"application.max-tag.length", 0),
		ACLs:              r.Bool("yarn.acl.enable"),
		ListViewableOnly:  r.Bool("yarn.webapp.filter-entity-list-by-user"),
		Labels:            r.Bool("yarn.node-labels.enabled"),
		NodesReportLabels: strings.EqualFold(r.Get(labelSourceKey), "distributed"),
		PushGrowth:        r.Bool(rm + "auto-update.containers"),
		LogAggregation:    r.Bool("yarn.log-aggregation-enable"),
		LogTimeout:        r.Duration("yarn.log-aggregation-status.time-out.ms", time.Millisecond),
		RecoveryWait:      max(r.Duration(rm+"work-preserving-recovery.scheduling-wait-ms", time.Millisecond), 0),
		Relaunch:          r.Bool(recoveryKey),
		ClientWait:        r.Duration(rm+"connect.max-wait.ms", time.Millisecond),
		AuditInterval:     max(r.Duration("fairisle.audit.interval", time.Millisecond), 0),
	}
	if s.Labels {
		s.AMLabel = r.Get(amLabelKey)
	}
	if s.ClientWait < 0 {
		s.ClientWait = math.MaxInt64 // Hadoop's "for ever".
	}
	s.StoredHistory = s.History
	if key := rm + "state-store.max-completed-applications"; r.Get(key) != "" {
		s.StoredHistory = r.atLeast(key, 0)
	}
	s.MaxAttempts = s.DefaultAttempts
	if key := rm + "am.global.max-attempts"; r.Get(key) != "" {
		s.MaxAttempts = r.atLeast(key, 1)
	}
	if s.LogTimeout <= 0 {
		// Hadoop takes its default here too.
		s.LogTimeout = 10 * time.Minute
	}
	return s
}

// launchTimeout follows Hadoop's key, in which -1 is for ever, unless the site sets ours.
func (r reader) launchTimeout() time.Duration {
	const own, hadoops = "fairisle.master.launch-timeout", "yarn.client.nodemanager-connect.max-wait-ms"
	switch {
	case r.Get(own) != "":
		return r.positive(own, time.Millisecond)
	case r.Get(hadoops) == "-1":
		return math.MaxInt64
	}
	return r.positive(hadoops, time.Millisecond)
}

// Admins reads the list of administrators.
func Admins(conf *siteconf.Conf) acl.List { return acl.Parse(conf.Untrimmed("yarn.admin.acl")) }

func (r reader) nodes(heartbeatInterval time.Duration) trackerrpc.Settings {
	minimum := r.Get(rm + "nodemanager.minimum.version")
	switch minimum {
	case "NONE":
		minimum = ""
	case "EqualToRM":
		minimum = model.HadoopVersion
	}
	return trackerrpc.Settings{
		HeartbeatInterval: heartbeatInterval,
		MinimumVersion:    minimum,
		RequireAddress:    r.Bool(rm + "resource-tracker.nm.ip-hostname-check"),
	}
}

// keys waits one and a half expiry intervals before a new key is used: by then
// every peer has either heard of it or been given up.
func (r reader) keys(kind string, peerExpiry time.Duration) tokens.Schedule {
	key := rm + kind + ".master-key-rolling-interval-secs"
	s := tokens.Schedule{Roll: r.positive(key, time.Second), Delay: peerExpiry / 2 * 3}
	if peerExpiry > 0 && s.Roll <= s.Delay {
		r.Failf(key, "must be longer than %s, which peers are given to learn of a new key", s.Delay)
	}
	return s
}
