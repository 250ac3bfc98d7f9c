package settings_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/rm/internal/auth/tokens"
	"github.com/fairisle/fairisle/rm/internal/config/settings"
)

const (
	rm   = "yarn.resourcemanager."
	fair = "yarn.scheduler.fair."
)

type props = map[string]string

func read(t *testing.T, p props) *settings.Settings {
	s, err := settings.Read(siteconf.FromMap(p))
	require.NoError(t, err)
	return s
}

func TestDefaults(t *testing.T) {
	s := read(t, nil)
	assert.Equal(t, settings.Endpoint{Key: rm + "address", Listen: "127.0.0.1:8032", Host: "0.0.0.0", Confined: true}, s.Client)
	assert.Equal(t, []string{"127.0.0.1:8030", "127.0.0.1:8031", "127.0.0.1:8033", "127.0.0.1:8088"}, []string{s.Scheduler.Listen, s.Tracker.Listen, s.Admin.Listen, s.Web.Listen})
	assert.Equal(t, tokens.Schedule{Roll: 24 * time.Hour, Delay: 15 * time.Minute}, s.Tokens.Node)
	assert.Zero(t, s.Cluster.Policy.MaxPriority)

	want := fairsched.DefaultSettings()
	want.MaxAllocation, want.PreemptAMsIn = resource.Of(8192, 4), map[string]bool{}
	assert.Equal(t, want, s.Cluster.Scheduler)
}

func TestLocalityDelays(t *testing.T) {
	type delays struct {
		nodeThreshold, rackThreshold float64
		node, rack                   time.Duration
	}
	for want, p := range map[delays]props{
		{nodeThreshold: 0.5, rackThreshold: 1}: {fair + "locality.threshold.node": "0.5", fair + "locality.threshold.rack": "3"},
		{}:                                     {fair + "locality.threshold.node": "0.5"},
		{node: 2 * time.Second, rack: 4 * time.Second}: {
			fair + "continuous-scheduling-enabled": "true", fair + "locality-delay-node-ms": "2000", fair + "locality-delay-rack-ms": "4000",
		},
	} {
		s := read(t, p).Cluster.Scheduler
		assert.Equal(t, want, delays{s.NodeLocalityThreshold, s.RackLocalityThreshold, s.NodeLocalityDelay, s.RackLocalityDelay})
	}
}

func TestAMPreemptionByQueue(t *testing.T) {
	s := read(t, props{fair + "am.preemption": "false", fair + "am.preemption.root.a.b": "TRUE"}).Cluster.Scheduler
	assert.False(t, s.PreemptAMs)
	assert.Equal(t, map[string]bool{"root.a.b": true}, s.PreemptAMsIn)
}

func TestAddressesOfOneOfAPair(t *testing.T) {
	s := read(t, props{
		rm + "ha.enabled": "true", rm + "ha.rm-ids": "rm1,rm2", rm + "ha.id": "rm2", rm + "bind-host": "0.0.0.0",
		rm + "hostname.rm2": "two", rm + "webapp.address.rm2": "web:80",
		rm + "hostname.rm1": "one", rm + "zk-address": "zk", rm + "cluster-id": "main",
	})
	assert.Equal(t, settings.Endpoint{Key: rm + "admin.address", Listen: "0.0.0.0:8033", Host: "two"}, s.Admin)
	assert.Equal(t, settings.Endpoint{Key: rm + "webapp.address.rm2", Listen: "0.0.0.0:80", Host: "web"}, s.Web)

	s = read(t, props{
		rm + "ha.enabled": "true", rm + "ha.rm-ids": "rm1,rm2", rm + "hostname.rm1": "192.0.2.1", rm + "address.rm2": "127.0.0.1:1",
		rm + "webapp.address.rm2": "127.0.0.1:2", rm + "zk-address": "zk", rm + "cluster-id": "main",
	})
	assert.Equal(t, "127.0.0.1:1", s.Client.Listen, "without an id, it is the one whose address is this machine's")
}

func TestEveryBadValueIsNamed(t *testing.T) {
	bad := props{
		rm + "am.max-attempts":                            "0",
		rm + "address":                                    "host:port",
		rm + "nodemanagers.heartbeat-interval-ms":         "-5",
		rm + "nm-tokens.master-key-rolling-interval-secs": "60",
		fair + "am.preemption.root.a":                     "yes",
		fair + "preemption.cluster-utilization-threshold": "80%",
		"fairisle.reservation.kill-timeout":               "soon",
		"yarn.scheduler.minimum-allocation-mb":            "lots",
		"hadoop.security.sasl.mechanism":                  "PLAIN",
	}
	_, err := settings.Read(siteconf.FromMap(bad))
	for key := range bad {
		assert.ErrorContains(t, err, key)
	}
}

func TestWarnings(t *testing.T) {
	const class = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
	warnings := func(p props) string { return strings.Join(settings.Warnings(siteconf.FromMap(p)), "\n") }
	assert.Empty(t, warnings(props{rm + "scheduler.class": class, rm + "ha.enabled": "FALSE", "fairisle.state-dir": "/var/lib/fairisle"}))
	assert.Contains(t, warnings(nil), "CapacityScheduler")

	unsupported := props{
		rm + "scheduler.monitor.enable": "true", rm + "recovery.enabled": "false", rm + "store.class": "x",
		"yarn.node-labels.configuration-type": "delegated-centralized", "fairisle.audit.intervall": "1m",
	}
	for key := range unsupported {
		assert.Contains(t, warnings(unsupported), key)
	}
}
