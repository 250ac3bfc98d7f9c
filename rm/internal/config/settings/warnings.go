package settings

import (
	"strings"

	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/conf/statedir"
)

const (
	fairScheduler  = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
	labelSourceKey = "yarn.node-labels.configuration-type"
	amLabelKey     = rm + "node-labels.am.default-node-label-expression"
)

// unsupported is a setting that would change what Hadoop does and changes
// nothing here.
type unsupported struct {
	key string
	// harmless is the value that asks for nothing, if there is one.
	harmless string
	effect   string
}

var unsupportedSettings = []unsupported{
	{rm + "work-preserving-recovery.enabled", "true", "a restart always leaves containers running"},
	{"yarn.node-labels.fs-store.root-dir", "", "labels are kept with the rest of the state, and those in Hadoop's store must be added again"},
	{rm + "reservation-system.enable", "false", "there is no reservation system"},
	{rm + "opportunistic-container-allocation.enabled", "false", "every container is guaranteed"},
	{"yarn.nodemanager.distributed-scheduling.enabled", "false", "every container is guaranteed"},
	{rm + "placement-constraints.handler", "disabled", "placement constraints are refused"},
	{rm + "resource-profiles.enabled", "false", "resource profiles are refused"},
	{rm + "scheduler.monitor.enable", "false", "scheduling monitors are not run; see yarn.scheduler.fair.preemption"},
	{rm + "application-tag-based-placement.enable", "false", "a userid= tag does not change placement"},
	{rm + "submission-preprocessor.enabled", "false", "submissions are not rewritten"},
	{rm + "application-master-service.processors", "", "Java classes cannot be loaded"},
	{rm + "nodemanagers.heartbeat-interval-scaling-enable", "false", "the heartbeat interval is fixed"},
	{rm + "node-removal-untracked.timeout-ms", "", "the last 10,000 nodes to leave stay listed"},
	{rm + "am-scheduling.node-blacklisting-enabled", "true", "a retry always prefers nodes where no attempt has failed"},
	{rm + "proxy-user-privileges.enabled", "false", "no HDFS tokens are fetched for applications"},
	{"yarn.timeline-service.enabled", "false", "nothing is published to the timeline service"},
	{"yarn.system-metrics-publisher.enabled", "false", "nothing is published to the timeline service"},
	{"yarn.federation.enabled", "false", "this ResourceManager does not join a federation"},
}

// Warnings names what the site asks for and will not get.
func Warnings(conf *siteconf.Conf) []string {
	var warnings []string
	warn := func(key, format string, args ...any) {
		warnings = append(warnings, conf.Errorf(key, format, args...).Error())
	}
	const classKey = rm + "scheduler.class"
	if class := conf.Get(classKey); !conf.IsSet(classKey) || class != fairScheduler {
		if !conf.IsSet(classKey) {
			class = "CapacityScheduler, which Hadoop runs where this is unset,"
		}
		warn(classKey, "%s is not supported: queues and limits come from the fair scheduler's allocation file, and capacity-scheduler.xml is not read", class)
	}
	for _, u := range unsupportedSettings {
		if value := conf.Get(u.key); conf.IsSet(u.key) && value != "" && !strings.EqualFold(value, u.harmless) {
			warn(u.key, "not supported: %s", u.effect)
		}
	}
	if source := strings.ToLower(conf.Get(labelSourceKey)); source != "centralized" && source != "distributed" {
		warn(labelSourceKey, "%s is not supported: administrators assign labels, as with centralized", source)
	}
	if conf.Get(amLabelKey) != "" && !conf.Bool("yarn.node-labels.enabled") {
		warn(amLabelKey, "it has no effect unless yarn.node-labels.enabled is true")
	}
	if conf.Bool(haKey) && (conf.Get(storeKey) != ZooKeeperStore || !conf.Bool(recoveryKey)) {
		warn(storeKey, "a pair keeps its state in ZooKeeper, which Hadoop reads only if this is %s and %s is true; "+
			"until then, neither recovers the other's applications", ZooKeeperStore, recoveryKey)
	} else if class := conf.Get(storeKey); class != "" && class != ZooKeeperStore {
		warn(storeKey, "not supported: state is kept in %s, and applications in Hadoop's store are not recovered", statedir.Key)
	}
	if stateDir(conf) == "" && !usesZooKeeper(conf) {
		warn(recoveryKey, "recovery is off, so a restart ends every application and forgets the labels")
	}
	if strings.EqualFold(conf.Get("hadoop.security.authentication"), "kerberos") && zooKeeperIsOpen(conf) {
		warn(zkACLKey, "anyone who can reach ZooKeeper can read the keys and tokens kept there, and so act as any user")
	}
	known := siteconf.Defaults()
	for _, key := range conf.Keys("fairisle.") {
		if _, ok := known[key]; !ok {
			warn(key, "there is no such setting")
		}
	}
	return warnings
}
