package devcluster

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

const (
	yarnSite = "yarn-site.xml"
	loopback = "127.0.0.1"
	freePort = loopback + ":0"

	clientKey    = "yarn.resourcemanager.address"
	schedulerKey = "yarn.resourcemanager.scheduler.address"
	trackerKey   = "yarn.resourcemanager.resource-tracker.address"
	adminKey     = "yarn.resourcemanager.admin.address"
	webKey       = "yarn.resourcemanager.webapp.address"
)

const allocations = `<?xml version="1.0"?>
<!-- Edit this file freely: changes apply while the cluster runs, and are kept. -->
<allocations>
  <defaultFairSharePreemptionTimeout>3</defaultFairSharePreemptionTimeout>
  <defaultFairSharePreemptionThreshold>1.0</defaultFairSharePreemptionThreshold>

  <queue name="default"/>

  <queuePlacementPolicy>
    <rule name="specified" create="true"/>
    <rule name="default"/>
  </queuePlacementPolicy>
</allocations>
`

// logging is for Hadoop's clients, which print nothing without it.
const logging = `log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
`

// rmAddresses are the ResourceManager's addresses before it has started.
func rmAddresses() map[string]string {
	return map[string]string{clientKey: freePort, schedulerKey: freePort, trackerKey: freePort, adminKey: freePort, webKey: freePort}
}

// lastAddresses are the ports that the configuration names, on loopback.
func lastAddresses(conf *siteconf.Conf) map[string]string {
	addresses := rmAddresses()
	for key := range addresses {
		if _, port, err := net.SplitHostPort(conf.Get(keys.Address(key))); err == nil && conf.IsSet(keys.Address(key)) {
			addresses[key] = net.JoinHostPort(loopback, port)
		}
	}
	return addresses
}

// classpath lets Java containers find this cluster, and the Hadoop that was in
// the environment when it started.
func classpath(dir string) string {
	entries := []string{confDir(dir), "$HADOOP_CLASSPATH"}
	for _, part := range []string{"common", "common/lib", "hdfs", "hdfs/lib", "yarn", "yarn/lib", "mapreduce"} {
		entries = append(entries, "$HADOOP_HOME/share/hadoop/"+part+"/*")
	}
	return strings.Join(entries, ",")
}

func siteFiles(dir string) map[string]map[string]string {
	yarn := map[string]string{
		"yarn.resourcemanager.scheduler.class":                    "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "250",
		"yarn.scheduler.fair.preemption":                          "true",
		"yarn.scheduler.fair.waitTimeBeforeKill":                  "5000",
		"yarn.scheduler.minimum-allocation-mb":                    "128",
		"yarn.scheduler.increment-allocation-mb":                  "128",
		"yarn.scheduler.maximum-allocation-vcores":                "16",
		"yarn.application.classpath":                              classpath(dir),

		"yarn.nodemanager.resource.memory-mb":  "8192",
		"yarn.nodemanager.resource.cpu-vcores": "16",
		"yarn.nodemanager.aux-services":        "mapreduce_shuffle",
		"yarn.nodemanager.env-whitelist":       keys.Defaults()[keys.EnvWhitelist.Name()] + ",HADOOP_MAPRED_HOME,HADOOP_CLASSPATH",
		"yarn.nodemanager.remote-app-log-dir":  "${hadoop.tmp.dir}/app-logs",
		// A nearly full disk is common on a laptop, and would make every node unhealthy.
		"yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
	}
	for key, address := range rmAddresses() {
		yarn[key] = address
	}
	return map[string]map[string]string{
		yarnSite:        yarn,
		"core-site.xml": {"hadoop.tmp.dir": filepath.Join(dir, "tmp")},
		"mapred-site.xml": {
			"mapreduce.framework.name":          "yarn",
			"mapreduce.application.classpath":   "${yarn.application.classpath}",
			"mapreduce.jobhistory.address":      "",
			"yarn.app.mapreduce.am.staging-dir": (&url.URL{Scheme: "file", Path: filepath.Join(dir, "tmp", "staging")}).String(),
		},
	}
}

// writeMissing writes the configuration files that do not exist. The others are
// the user's.
func writeMissing(dir string) error {
	var errs []error
	for name, properties := range siteFiles(dir) {
		if path := filepath.Join(confDir(dir), name); !exists(path) {
			errs = append(errs, siteconf.WriteFile(path, properties))
		}
	}
	for name, text := range map[string]string{"fair-scheduler.xml": allocations, "log4j.properties": logging} {
		if path := filepath.Join(confDir(dir), name); !exists(path) {
			errs = append(errs, os.WriteFile(path, []byte(text), 0o644))
		}
	}
	return errors.Join(errs...)
}

// publish puts the addresses into yarn-site.xml, and leaves the rest of its text alone.
func publish(dir string, addresses map[string]string) error {
	path := filepath.Join(confDir(dir), yarnSite)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for key, address := range addresses {
		value := regexp.MustCompile(`(<name>\s*` + regexp.QuoteMeta(key) + `\s*</name>\s*<value>)[^<]*`)
		if !value.Match(text) {
			return fmt.Errorf("%s has no value of %s to update; add one, or delete the file to have it written afresh", path, key)
		}
		text = value.ReplaceAll(text, []byte("${1}"+address))
	}
	if err := os.WriteFile(path+".new", text, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// agentSettings keeps one agent on loopback, and out of the others' way.
func agentSettings(dir string, number int) map[string]string {
	home := filepath.Join(dir, fmt.Sprintf(nodeName, number))
	return map[string]string{
		"yarn.nodemanager.hostname":       loopback,
		"yarn.nodemanager.bind-host":      loopback,
		"yarn.nodemanager.address":        freePort,
		"yarn.nodemanager.webapp.address": freePort,
		"mapreduce.shuffle.port":          "0",
		"yarn.nodemanager.local-dirs":     filepath.Join(home, "local"),
		"yarn.nodemanager.log-dirs":       filepath.Join(home, "logs"),
	}
}
