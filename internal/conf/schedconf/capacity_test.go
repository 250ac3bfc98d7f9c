package schedconf_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/schedconf"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

const class = "yarn.resourcemanager.scheduler.class"

func TestTheClassChoosesThePolicyOrElseTheFileDoes(t *testing.T) {
	dir := t.TempDir()
	choose := func(value string) schedconf.Choice {
		conf, err := siteconf.Load(dir)
		require.NoError(t, err)
		choice, err := schedconf.Choose(conf.With(map[string]string{class: value}))
		require.NoError(t, err)
		return choice
	}
	assert.Equal(t, schedconf.Choice{Policy: schedconf.Fair}, choose(""))
	assert.Equal(t, schedconf.Choice{Policy: schedconf.Capacity, Named: true}, choose("org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler"))
	require.NoError(t, os.Symlink("gone", filepath.Join(dir, "capacity-scheduler.xml")))
	assert.Equal(t, schedconf.Choice{Policy: schedconf.Capacity}, choose(""))
	assert.Equal(t, schedconf.Choice{Policy: schedconf.Fair, Named: true}, choose("org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"))
}

func TestACapacitySiteTakesNoneOfFairSchedulersKeys(t *testing.T) {
	r := siteconf.FromMap(map[string]string{
		class: schedconf.Capacity.Class(), "yarn.scheduler.minimum-allocation-mb": "512", "fairisle.placement.pack": "true",
		"yarn.scheduler.fair.preemption": "true", "yarn.scheduler.fair.reservable-nodes": "many", "yarn.scheduler.fair.am.preemption": "false",
	}).Reader()
	settings, err := schedconf.Read(r)
	require.NoError(t, err)
	require.NoError(t, r.Err())
	settings = schedconf.WithQueues(settings, &capacity.Config{Site: capacity.Site{
		MemoryOnly: true, Interval: time.Second, Grace: time.Minute, PerRound: 0.3, NodeLocalityDelay: 40, RackLocalityAdditionalDelay: -1,
	}})

	want := fairsched.DefaultSettings()
	want.MinAllocation, want.Increment, want.MaxAllocation = resource.Of(512, 1), resource.Of(512, 1), resource.Of(8192, 4)
	want.Pack, want.MemoryOnly, want.UtilizationThreshold = true, true, 0
	want.PreemptionRound, want.GracePeriod, want.PreemptionPerRound = time.Second, time.Minute, 0.3
	want.LocalityOffers = &fairsched.LocalityOffers{Node: 40, MoreForRack: -1}
	assert.Equal(t, want, settings)
}
