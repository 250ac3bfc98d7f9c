package clustertest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/internal/conf/capacitysource"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/schedconf"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// CapacityKeys puts yarn.scheduler.capacity. before each key that does not begin with yarn.
func CapacityKeys(properties map[string]string) map[string]string {
	full := map[string]string{}
	for key, value := range properties {
		if !strings.HasPrefix(key, "yarn.") {
			key = capacity.Prefix + key
		}
		full[key] = value
	}
	return full
}

// Conf is the site that the options describe.
func (o Options) Conf() *siteconf.Conf {
	conf := siteconf.FromMap(o.Site)
	if o.Capacity != nil {
		return conf.With(map[string]string{keys.SchedulerClass.Name(): schedconf.Capacity.Class()})
	}
	return conf
}

// Config parses the options' queues as New does.
func (o Options) Config(t testing.TB) policy.Config {
	if o.Capacity == nil {
		return Queues(t, o.Queues)
	}
	source, err := capacitysource.Find(o.Conf())
	require.NoError(t, err)
	result := source.LoadProperties("queues", CapacityKeys(o.Capacity), nil)
	require.NoError(t, result.Err())
	return result.Config
}
