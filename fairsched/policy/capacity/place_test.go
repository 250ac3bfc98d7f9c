package capacity_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
	"github.com/fairisle/fairisle/fairsched/resource"
)

const creators = "root.queues=default,etl,p,old,new; root.default.capacity=1w; root.etl.capacity=1w; root.p.capacity=1w; " +
	"root.p.queues=etl,ops; root.p.ops.capacity=100; root.old.capacity=1w; root.old.auto-create-child-queue.enabled=true; " +
	"root.new.capacity=1w; root.new.auto-queue-creation-v2.enabled=true; "

func TestPlace(t *testing.T) {
	rules := func(rules ...string) string {
		const start = `{"type":"user","matches":"*",`
		return `mapping-rule-format=json; mapping-rule-json={"rules":[` + start + strings.Join(rules, "},"+start) + "}]}"
	}
	for _, c := range []struct{ site, queue, want string }{
		{"", "", "root.default"},
		{"", "ops", "root.p.ops"},
		{"", "root.etl", "root.etl"},
		{"", "etl", "ambiguous; use a full name, such as root.etl or root.p.etl"},
		{"", "p", "root.p is not a leaf queue"},
		{"", "nowhere", "there is no queue named nowhere"},
		{"", "root.p.x", "root.p creates no queues"},
		{"", "root.etl.x", "root.etl is a leaf queue"},
		{"", "root.new..x", "illegal queue name"},
		{"", "root.old.x", "only for a mapping"},
		{"", "new.x.y", "root.new.x.y"},
		{"", "root.new.x.y.z", "maximum-queue-depth of root.new is 2"},
		{"root.new.auto-queue-creation-v2.max-queues=0", "root.new.x", "auto-queue-creation-v2.max-queues of root.new is 0"},
		{"root.new.accessible-node-labels=a; root.new.auto-queue-creation-v2.template.accessible-node-labels=b", "root.new.x", "which root.new lacks"},
		{"queue-mappings=u:bo:root.etl,g:ops:ops", "default", "root.p.ops"},
		{"queue-mappings=u:j.doe:ops", "root.etl", "root.etl"},
		{"queue-mappings=u:j.doe:ops; queue-mappings-override.enable=true", "root.etl", "root.p.ops"},
		{"queue-mappings=u:%user:old.%user", "", "root.old.j_dot_doe"},
		{"queue-mappings=u:%user:%secondary_group", "", "root.p.ops"},
		{"queue-mappings=u:%user:%primary_group,g:ops:ops", "", "root.default"},
		{"yarn.scheduler.queue-placement-rules.app-name=other:ops,%application:new.%application", "", "root.new.report"},
		{rules(`"policy":"specified"`, `"policy":"primaryGroupUser","parentQueue":"root.new"`), "", "root.new.staff.j_dot_doe"},
		{rules(`"policy":"user","parentQueue":"root.new","create":false`, `"policy":"reject"`), "", "rule 2 (user *, reject) rejects"},
		{rules(`"policy":"user","fallbackResult":"reject"`), "", "there is no queue named j_dot_doe"},
		{rules(`"policy":"setDefaultQueue","value":"ops"`, `"policy":"user","fallbackResult":"placeDefault"`), "", "root.p.ops"},
		{rules(`"policy":"custom","customPlacement":"root.old.%user.%user","fallbackResult":"reject"`), "", "only leaves"},
	} {
		config := load(t, creators+c.site)
		name, err := config.Place(mapping.Request{User: "j.doe", Groups: []string{"staff", "web", "ops"}, Queue: c.queue, Name: "report"}, config.DeclaredTree())
		if strings.Contains(c.want, " ") {
			assert.ErrorContains(t, err, c.want, c)
		} else {
			assert.Equal(t, c.want, name, "%v: %v", c, err)
		}
	}
}

// crowded is a tree in which each parent has this many children.
type crowded struct {
	policy.Tree
	children int
}

func (c crowded) Describe(name string) mapping.QueueState {
	state := c.Tree.Describe(name)
	state.Children = c.children
	return state
}

func TestALegacyParentMayRefuseALeafThatItHasNoRoomFor(t *testing.T) {
	c := load(t, "root.queues=a; root.a.capacity=100; root.a.auto-create-child-queue.enabled=true; queue-mappings=u:%user:a.%user; "+
		"root.a.leaf-queue-template.capacity=50; root.a.auto-create-child-queue.fail-on-exceeding-parent-capacity=true")
	_, err := c.Place(mapping.Request{User: "ann"}, crowded{c.DeclaredTree(), 1})
	assert.NoError(t, err)
	_, err = c.Place(mapping.Request{User: "ann"}, crowded{c.DeclaredTree(), 2})
	assert.ErrorContains(t, err, "fail-on-exceeding-parent-capacity")
}

func TestTheMostExactTemplateWins(t *testing.T) {
	const v2 = ".auto-queue-creation-v2."
	site := creators
	for i, key := range []string{"", "root.*.*" + v2 + "template.", "root.new.*" + v2 + "template.", "root.new.*" + v2 + "leaf-template.", "root.new.x" + v2 + "leaf-template.", "root.new.x.y."} {
		if key != "" {
			site += key + "priority=" + string(rune('0'+i)) + "; "
		}
		c := load(t, site)
		leaf := c.Undeclared(c.Undeclared(c.Queue("root.new"), "root.new.x", true), "root.new.x.y", false)
		assert.EqualValues(t, i, leaf.Priority, key)
		assert.Equal(t, []float32{-1, 1}, []float32{leaf.UserLimitFactor, leaf.AMFraction})
	}
}

func TestEveryLeafLimitsItsUsers(t *testing.T) {
	c := load(t, creators)
	parent, leaf := c.Queue("root.p").Settings(), c.Queue("root.etl").Settings()
	for _, q := range []*policy.Queue{leaf, c.Recovery(c.RootQueue(), "root.recovery"), c.Dynamic(parent, "root.p.gone", false), parent.Rules.KeepKindOf(leaf)} {
		assert.NotNil(t, q.Users, q.Name)
		assert.False(t, q.IsParent)
	}
	assert.Error(t, parent.Rules.CheckChild(c.Dynamic(parent, "root.p.gone", false)))
}

func TestSettings(t *testing.T) {
	const (
		monitor    = "yarn.resourcemanager.scheduler.monitor.enable=true; "
		preemption = "yarn.resourcemanager.monitor.capacity.preemption."
	)
	leaf := func(site string) *policy.Queue { return load(t, site).Queue("root.a").Settings() }
	plain := leaf(oneLeaf + "root.a.acl_submit_applications=ann")
	assert.True(t, plain.Submit.IsEveryone() && plain.Preemptable && plain.FirstAMStarts && !plain.AllResources && !plain.MaxIsRelative)
	assert.Equal(t, []time.Duration{3 * time.Second, policy.Never}, []time.Duration{plain.MinimumTimeout, plain.ShareTimeout})
	assert.Equal(t, 0.1, plain.MaxAMShare)
	assert.Equal(t, resource.All(all), plain.Ceiling)
	assert.Nil(t, plain.InLeaf)

	guarded := leaf(oneLeaf + "yarn.acl.enable=true; root.a.acl_submit_applications= ops")
	assert.Equal(t, []string{" ops", " "}, []string{guarded.Submit.String(), guarded.Administer.String()})
	assert.EqualValues(t, 9000, leaf("root.queues=a; root.a.capacity=[memory=1]; root.a.maximum-capacity=[memory=9000]").Ceiling[0])
	assert.EqualValues(t, 2048, leaf(oneLeaf + "root.maximum-allocation-mb=2048").MaxContainer[0])
	assert.False(t, leaf(oneLeaf+"root.disable_preemption=true").Preemptable)
	assert.True(t, leaf(oneLeaf+"root.disable_preemption=true; root.a.disable_preemption=false").Preemptable)
	assert.Equal(t, 285*time.Second, leaf(oneLeaf+preemption+"preemption-to-balance-queue-after-satisfied.enabled=true").ShareTimeout)
	assert.Equal(t, &policy.InLeaf{Timeout: 3 * time.Second, Threshold: 0.5, PerRound: 0.2}, leaf(oneLeaf+monitor+preemption+"intra-queue-preemption.enabled=true").InLeaf)

	c := load(t, creators+monitor+"yarn.resourcemanager.scheduler.monitor.policies=some.pkg.AutoCreatedQueueDeletionPolicy")
	life := func(parent string) time.Duration {
		return c.Dynamic(c.Queue(parent).Settings(), parent+".x", false).EmptyLife
	}
	assert.Equal(t, []time.Duration{5 * time.Minute, policy.Never}, []time.Duration{life("root.new"), life("root.old")})
	assert.False(t, c.Site.Preemption)
	assert.True(t, load(t, oneLeaf+monitor).Site.Preemption)
	assert.False(t, load(t, oneLeaf+monitor+preemption+"observe_only=true").Site.Preemption)
	_, ok := capacity.Of(&policy.Queue{})
	assert.False(t, ok)
}
