package allocfile

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/fair"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
	"github.com/fairisle/fairisle/fairsched/resource"
)

func parse(body string, options Options) Result {
	return Parse([]byte("<allocations>"+body+"</allocations>"), options)
}

// load returns a file's configuration, and its queues by full name.
func load(t *testing.T, body string) (*fair.Config, map[string]*fair.Queue) {
	t.Helper()
	result := parse(body, Options{})
	require.NoError(t, result.Err("file"))
	queues := map[string]*fair.Queue{}
	for q := range result.Config.Root.All() {
		queues[q.Name] = q
	}
	return result.Config, queues
}

func amounts(memory, vcores int64) fair.Limit {
	limit := fair.NoLimit()
	limit.Amount[resource.Memory], limit.Amount[resource.VCores] = memory, vcores
	return limit
}

func TestAnEmptyFileIsTheDefault(t *testing.T) {
	assert.Equal(t, Result{Config: fair.Defaults()}, parse("", Options{}))
}

func TestEveryQueueSetting(t *testing.T) {
	result := parse(`
		<queue name="root">
		  <schedulingMode>DRF</schedulingMode>
		  <aclSubmitApps> </aclSubmitApps> <aclAdministerApps> ops</aclAdministerApps>
		  <pool name=" a ">
		    <minResources>1024 mb, 1 vcores</minResources>
		    <maxResources>8192 mb, 8 vcores</maxResources>
		    <maxContainerAllocation>2048 mb, 2 vcores</maxContainerAllocation>
		    <maxRunningApps>+5</maxRunningApps>
		    <maxAMShare>-1.0f</maxAMShare>
		    <weight> <!-- was 3 --> .1 </weight>
		    <schedulingPolicy>fifo</schedulingPolicy>
		    <minSharePreemptionTimeout>30</minSharePreemptionTimeout>
		    <fairSharePreemptionTimeout>9223372036854775807</fairSharePreemptionTimeout>
		    <fairSharePreemptionThreshold>0.75</fairSharePreemptionThreshold>
		    <allowPreemptionFrom>False</allowPreemptionFrom>
		    <aclSubmitApps>ann,bob dev</aclSubmitApps>
		    <accessibleNodeLabels>gpu, ssd</accessibleNodeLabels>
		  </pool>
		</queue>
		<user name="ann"><maxRunningApps>3</maxRunningApps></user>
		<userMaxAppsDefault>9</userMaxAppsDefault>`, Options{})
	require.Empty(t, result.Findings)
	root := result.Config.Root
	a := *root.Children[0]
	assert.Equal(t, fair.DRF, root.Policy)
	assert.Equal(t, []string{" ", " ops", "ann,bob dev"}, []string{root.Submit.String(), root.Administer.String(), a.Submit.String()})
	assert.Equal(t, fair.Queue{
		Name: "root.a", Weight: 0.1, Policy: fair.FIFO, MaxApps: 5, MaxAMShare: -1,
		Min: fair.Limit{Amount: resource.Of(1024, 1)}, Max: amounts(8192, 8), MaxContainer: amounts(2048, 2),
		MinShareTimeout: 30 * time.Second, FairShareTimeout: policy.Never, FairShareThreshold: 0.75,
		Submit: a.Submit, Labels: []string{"gpu", "ssd"},
	}, a)
	assert.Equal(t, []int{3, 9}, []int{result.Config.MaxAppsOf("ann"), result.Config.MaxAppsOf("bob")})
}

func TestDefaultsAndInheritance(t *testing.T) {
	_, queues := load(t, `
		<queue name="p">
		  <queue name="c"><allowPreemptionFrom>true</allowPreemptionFrom></queue>
		  <maxRunningApps>2</maxRunningApps> <weight>4</weight> <allowPreemptionFrom>no</allowPreemptionFrom>
		  <maxChildResources>1 mb, 1 vcores</maxChildResources> <maxContainerAllocation>2 mb, 2 vcores</maxContainerAllocation>
		  <minSharePreemptionTimeout>5</minSharePreemptionTimeout> <accessibleNodeLabels/>
		</queue>
		<queueMaxAppsDefault>junk</queueMaxAppsDefault> <queueMaxAppsDefault>7</queueMaxAppsDefault>
		<queueMaxResourcesDefault>3 mb, 3 vcores</queueMaxResourcesDefault>
		<queueMaxAMShareDefault>0.2</queueMaxAMShareDefault>
		<defaultQueueSchedulingMode>drf</defaultQueueSchedulingMode>
		<defaultFairSharePreemptionTimeout>8</defaultFairSharePreemptionTimeout> <fairSharePreemptionTimeout>9</fairSharePreemptionTimeout>
		<defaultFairSharePreemptionThreshold>0.9</defaultFairSharePreemptionThreshold>`)
	assert.Equal(t, &fair.Queue{
		Name: "root.p.c", Weight: 1, Policy: fair.DRF, Max: amounts(3, 3), MaxContainer: amounts(2, 2), MaxApps: 7, MaxAMShare: 0.2,
		MinShareTimeout: 5 * time.Second, FairShareTimeout: 8 * time.Second, FairShareThreshold: 0.9, Labels: []string{},
	}, queues["root.p.c"])
	assert.Equal(t, 7, queues["root"].MaxApps)
	assert.Equal(t, amounts(3, 3), queues["root"].Max)
}

func TestWhichQueuesAreCreated(t *testing.T) {
	for body, want := range map[string]string{
		`<queue name="root"/>`: "root/",
		`<queue name="a" type="parent"/><queue name="b" type="Parent"/>`:                       "root/ root.a/ root.b",
		`<queue name="a"><reservation/></queue>`:                                               "root/ root.a/",
		`<queue name="a"/><queue name="a"><ue name="b"/></queue>`:                              "root/ root.a/ root.a.b",
		`<queue name="ROOT"><queue name="a"><weight>junk</weight></queue></queue>`:             "root/ root.ROOT/ root.ROOT.a",
		`<queue name="a"><queue name="b"><schedulingMode>drf</schedulingMode></queue></queue>`: "root/ root.a/",
		`<queue name="a"><schedulingMode>fifo</schedulingMode><queue name="b"/></queue>`:       "root/",
	} {
		config, _ := load(t, body)
		var names []string
		for q := range config.Root.All() {
			names = append(names, q.Name+map[bool]string{true: "/"}[q.IsParent])
		}
		assert.Equal(t, want, strings.Join(names, " "), body)
	}
}

func TestOddNumbersKeepHadoopsEffect(t *testing.T) {
	_, queues := load(t, `
		<queue name="a"><weight>NaN</weight><maxAMShare>-0.5</maxAMShare><minSharePreemptionTimeout>-1</minSharePreemptionTimeout></queue>
		<queue name="b"><weight>2</weight><weight>1e999</weight><maxAMShare>400</maxAMShare></queue>`)
	a, b := queues["root.a"], queues["root.b"]
	assert.Equal(t, []float64{0, 0, math.MaxFloat32, 1}, []float64{a.Weight, a.MaxAMShare, b.Weight, b.MaxAMShare})
	assert.Zero(t, a.MinShareTimeout)
}

func TestPlacementPolicy(t *testing.T) {
	previous, _ := load(t, `<queuePlacementPolicy>
		<rule name="specified" create="no"/>
		<RULE name="nestedUserQueue" create="TRUE"><rule name="primaryGroup"/><rule name="default" create="false" queue="teams"/></RULE>
		<rule name="default" queue=".bad"/>
	</queuePlacementPolicy>`)
	assert.Equal(t, []mapping.Rule{
		{Kind: mapping.Specified},
		{Kind: mapping.User, Create: true, Parent: &mapping.Rule{Kind: mapping.Default, Queue: "teams"}},
		{Kind: mapping.Default, Create: true},
	}, previous.Placement.Rules)

	options := Options{Implicit: mapping.Implicit(false, false), Previous: previous}
	assert.Equal(t, previous.Placement, parse("<queuePlacementPolicy> </queuePlacementPolicy>", options).Config.Placement)
	assert.Equal(t, options.Implicit, parse("", options).Config.Placement)
}

func FuzzParse(f *testing.F) {
	f.Add(`<queue name="a"><queue name="b"><maxResources>5% cpu,5% memory</maxResources><weight>2f</weight></queue></queue>`)
	f.Add(`<queue name="root"><minResources>vcores=1</minResources><aclSubmitApps>a, b</aclSubmitApps></queue><user name="u"/>`)
	f.Add(`<queuePlacementPolicy><rule name="user"><rule name="default" queue="a"/></rule></queuePlacementPolicy>`)
	f.Fuzz(func(t *testing.T, body string) {
		result := parse(body, Options{MinAllocation: resource.Of(1024, 1)})
		require.Equal(t, result.Config == nil, result.Err("file") != nil)
		for _, finding := range result.Findings {
			require.Positive(t, finding.Line)
			require.NotContains(t, finding.Message, "\n")
		}
		if result.Config == nil {
			return
		}
		for q := range result.Config.Root.All() {
			require.True(t, q.Weight >= 0 && !math.IsInf(q.Weight, 0), "weight %v", q.Weight)
			require.False(t, q.Min.In(resource.Of(1, 1)).HasNegative() || q.Max.In(resource.Of(1, 1)).HasNegative())
			require.True(t, q.IsParent || len(q.Children) == 0)
		}
	})
}
