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
	if value := conf.Get(keys.WorkPreservingRecovery); value != "" && !strings.EqualFold(value, "true") {
		warn(keys.WorkPreservingRecovery, "not supported: a restart always leaves containers running")
	}
	warnings = append(warnings, conf.Unsupported(keys.ResourceManager)...)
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
