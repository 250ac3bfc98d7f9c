package allocdiff

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/rm/internal/clustertest"
)

func TestDifferencesAreWordedAsInTheFile(t *testing.T) {
	before := clustertest.Queues(t, `<queue name="a"><maxResources>4096 mb, 4 vcores</maxResources></queue><user name="u"><maxRunningApps>2</maxRunningApps></user>`)
	after := clustertest.Queues(t, `<queue name="a"><maxResources>50%</maxResources><weight>2.5</weight></queue>
		<defaultFairSharePreemptionTimeout>90</defaultFairSharePreemptionTimeout>`)
	assert.Equal(t, []restapi.Difference{
		{Setting: "fairSharePreemptionTimeout", Before: "none", After: "1m30s"},
		{Setting: "maxResources", Before: "4 GB, 4 vcores", After: "50% of memory-mb, 50% of vcores"},
		{Setting: "weight", Before: "1", After: "2.5"},
	}, Queues(resource.Standard(), before.Root.Children[0].Settings(), after.Root.Children[0].Settings()))
	assert.Equal(t, []restapi.Difference{{Setting: "maxRunningApps of user u", Before: "2", After: "none"}}, Files(resource.Standard(), before, after))
	assert.Empty(t, Files(resource.Standard(), after, after))
}

func TestNoSettingIsLeftOut(t *testing.T) {
	config := fair.Defaults()
	assert.Len(t, ofQueue(resource.Standard(), config.Root), reflect.TypeFor[fair.Queue]().NumField()-2, "all but Name and Children")
	assert.Len(t, ofFile(resource.Standard(), config, []string{"u"}), reflect.TypeFor[fair.Config]().NumField()-1, "all but Root")
}
