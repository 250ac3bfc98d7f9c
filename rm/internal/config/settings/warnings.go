package settings

import (
	"strings"

	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

const (
	fairScheduler = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
)

// unsupported is a setting that would change what Hadoop does and changes
// nothing here.
type unsupported struct {
	key keys.Key
	// harmless is the value that asks for nothing, if there is one.
	harmless string
	effect   string
}

var unsupportedSettings = []unsupported{
	{keys.WorkPreservingRecovery, "true", "a restart always leaves containers running"},
	{keys.NodeLabelsStore, "", "labels are kept with the rest of the state, and those in Hadoop's store must be added again"},
	{keys.ReservationSystem, "false", "there is no reservation system"},
	{keys.OpportunisticContainers, "false", "every container is guaranteed"},
	{keys.DistributedScheduling, "false", "every container is guaranteed"},
	{keys.PlacementConstraints, "disabled", "placement constraints are refused"},
	{keys.ResourceProfiles, "false", "resource profiles are refused"},
	{keys.SchedulerMonitor, "false", "scheduling monitors are not run; see yarn.scheduler.fair.preemption"},
	{keys.TagBasedPlacement, "false", "a userid= tag does not change placement"},
	{keys.SubmissionPreprocessor, "false", "submissions are not rewritten"},
	{keys.AMServiceProcessors, "", "Java classes cannot be loaded"},
	{keys.HeartbeatScaling, "false", "the heartbeat interval is fixed"},
	{keys.UntrackedNodeTimeout, "", "the last 10,000 nodes to leave stay listed"},
	{keys.AMNodeBlacklisting, "true", "a retry always prefers nodes where no attempt has failed"},
	{keys.ProxyUserPrivileges, "false", "no HDFS tokens are fetched for applications"},
	{keys.TimelineService, "false", "nothing is published to the timeline service"},
	{keys.SystemMetricsPublisher, "false", "nothing is published to the timeline service"},
	{keys.Federation, "false", "this ResourceManager does not join a federation"},
}

// Warnings names what the site asks for and will not get.
func Warnings(conf *siteconf.Conf) []string {
	var warnings []string
	warn := func(key keys.Key, format string, args ...any) {
		warnings = append(warnings, conf.Errorf(key, format, args...).Error())
	}
	if class := conf.Get(keys.SchedulerClass); !conf.IsSet(keys.SchedulerClass) || class != fairScheduler {
		if !conf.IsSet(keys.SchedulerClass) {
			class = "CapacityScheduler, which Hadoop runs where this is unset,"
		}
		warn(keys.SchedulerClass, "%s is not supported: queues and limits come from the fair scheduler's allocation file, and capacity-scheduler.xml is not read", class)
	}
	for _, u := range unsupportedSettings {
		if value := conf.Get(u.key); conf.IsSet(u.key) && value != "" && !strings.EqualFold(value, u.harmless) {
			warn(u.key, "not supported: %s", u.effect)
		}
	}
	if source := strings.ToLower(conf.Get(keys.NodeLabelsSource)); source != "centralized" && source != "distributed" {
		warn(keys.NodeLabelsSource, "%s is not supported: administrators assign labels, as with centralized", source)
	}
	if conf.Get(keys.AMDefaultLabel) != "" && !conf.Bool(keys.NodeLabelsEnabled) {
		warn(keys.AMDefaultLabel, "it has no effect unless yarn.node-labels.enabled is true")
	}
	if conf.Bool(keys.HAEnabled) && (conf.Get(keys.StoreClass) != ZooKeeperStore || !conf.Bool(keys.RMRecovery)) {
		warn(keys.StoreClass, "a pair keeps its state in ZooKeeper, which Hadoop reads only if this is %s and %s is true; "+
			"until then, neither recovers the other's applications", ZooKeeperStore, keys.RMRecovery)
	} else if class := conf.Get(keys.StoreClass); class != "" && class != ZooKeeperStore {
		warn(keys.StoreClass, "not supported: state is kept in %s, and applications in Hadoop's store are not recovered", keys.StateDir)
	}
	if stateDir(conf) == "" && !usesZooKeeper(conf) {
		warn(keys.RMRecovery, "recovery is off, so a restart ends every application and forgets the labels")
	}
	if security.Enabled(conf) && zooKeeperIsOpen(conf) {
		warn(keys.ZKACL, "anyone who can reach ZooKeeper can read the keys and tokens kept there, and so act as any user")
	}
	for _, name := range conf.Keys(keys.OwnPrefix) {
		if _, known := keys.Default(keys.Text(name)); !known {
			warn(keys.Text(name), "there is no such setting")
		}
	}
	return warnings
}
