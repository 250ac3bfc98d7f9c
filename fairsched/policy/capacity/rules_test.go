package capacity_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/resource"
)

func before(a, b policy.Rank) bool {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Class, b.Class), slices.Compare(a.Load[:], b.Load[:])) < 0
}

func TestOrderOfQueues(t *testing.T) {
	const byPriority = "root.ordering-policy=priority-utilization"
	for name, c := range map[string]struct {
		site string
		// a and b are the usage and the guarantee. b has the higher priority.
		a, b   [2]int64
		aFirst bool
	}{
		"the less utilized":               {"", [2]int64{30, 100}, [2]int64{20, 50}, true},
		"a tie goes to the larger":        {"", [2]int64{0, 100}, [2]int64{0, 50}, true},
		"no guarantee is last":            {"", [2]int64{900, 100}, [2]int64{0, 0}, true},
		"and then the least used":         {"", [2]int64{1, 0}, [2]int64{2, 0}, true},
		"priority below the guarantees":   {byPriority, [2]int64{0, 100}, [2]int64{99, 100}, false},
		"priority above the guarantees":   {byPriority, [2]int64{100, 100}, [2]int64{900, 100}, false},
		"no priority across a guarantee ": {byPriority, [2]int64{99, 100}, [2]int64{100, 100}, true},
	} {
		config := load(t, twoLeaves+"root.b.priority=5; "+c.site)
		rank := func(queue string, amounts [2]int64) policy.Rank {
			load := policy.Load{Queue: config.Queue(queue).Settings(), Used: resource.Vector{amounts[0]}, Min: &resource.Vector{amounts[1]}, Portion: float64(amounts[1]) / 1000}
			assert.Zero(t, testing.AllocsPerRun(1, func() { config.Root.Rank(load) }))
			return config.Root.Rank(load)
		}
		assert.Equal(t, c.aFirst, before(rank("root.a", c.a), rank("root.b", c.b)), name)
	}
}

func TestOrderOfApplications(t *testing.T) {
	small := policy.Load{Used: resource.Of(1024, 1), Pending: &resource.Vector{}}
	large := policy.Load{Used: resource.Of(1536, 1), Pending: &resource.Vector{1 << 20}, Priority: 1}
	for site, smallFirst := range map[string]bool{
		"":                            false,
		"root.a.ordering-policy=fair": true,
		"root.a.ordering-policy=fair; root.a.ordering-policy.fair.enable-size-based-weight=true": false,
	} {
		leaf := load(t, oneLeaf+site).Queue("root.a")
		assert.Equal(t, smallFirst, before(leaf.Rank(small), leaf.Rank(large)), site)
		assert.Equal(t, site == "", leaf.Settings().InOrder)
	}
}

func TestAMLimit(t *testing.T) {
	for _, calculator := range []string{"", dominant} {
		leaf := load(t, calculator+oneLeaf+"root.a.accessible-node-labels.x.capacity=100; root.a.accessible-node-labels.x.maximum-am-resource-percent=0.5").Queue("root.a")
		limit := func(label string, reach int64) int64 {
			return leaf.AMLimit(policy.AMBasis{Label: label, Min: resource.Of(10240, 10), Reach: resource.Of(reach, 10)})[resource.Memory]
		}
		assert.EqualValues(t, 1024, limit("", 0))
		assert.EqualValues(t, 3072, limit("", 21504))
		assert.EqualValues(t, 5120, limit("x", 102400))
	}
}

func TestUserLimits(t *testing.T) {
	const gb = 1024
	for name, c := range map[string]struct {
		site                   string
		guarantee, used, users int64
		limit, ceiling, ams    int64
	}{
		"one user stops at the guarantee":  {"", 20, 30, 1, 20, 20, 2},
		"at 100 the first may keep it all": {"", 20, 0, 4, 20, 20, 2},
		"users share down to the percent":  {"root.a.minimum-user-limit-percent=25", 20, 10, 8, 5, 20, 1},
		"or equally":                       {"root.a.minimum-user-limit-percent=25", 20, 19, 2, 10, 20, 1},
		"a factor lets the limit grow":     {"user-limit-factor=2", 20, 30, 1, 31, 40, 4},
		"-1 leaves only the maximum":       {"root.a.user-limit-factor=-1", 20, 60, 1, 50, 50, 2},
		"so does having no guarantee":      {"", 0, 7, 1, 8, 50, 0},
		"there is always one container":    {"root.a.user-limit-factor=0", 20, 0, 1, 1, 1, 0},
	} {
		users := load(t, oneLeaf+c.site).Queue("root.a").Settings().Users
		b := &policy.UserBasis{
			Min: resource.Of(c.guarantee*gb, 0), Max: resource.Of(50*gb, 50), Capacity: resource.Of(100*gb, 100),
			Used: resource.Of(c.used*gb, 0), ActiveUsed: resource.Of(c.used*gb, 0), Active: int(c.users), ActiveWeight: float64(c.users),
		}
		assert.Equal(t, []int64{c.limit * gb, c.ceiling * gb, c.ams * gb}, []int64{users.Limit(b)[0], users.Ceiling(b)[0], users.AMLimit(b, 1)[0]}, name)
		assert.Zero(t, testing.AllocsPerRun(1, func() { users.Limit(b) }))
	}
}

func TestATypeWithoutAGuaranteeDoesNotLiftTheUserLimit(t *testing.T) {
	users := load(t, dominant+oneLeaf).Queue("root.a").Settings().Users
	whole := resource.Of(102400, 100)
	b := &policy.UserBasis{Min: resource.Of(4096, 0), Max: whole, Capacity: whole, Used: resource.Of(4096, 9), ActiveUsed: resource.Of(4096, 9), ActiveWeight: 1}
	assert.Equal(t, resource.Of(4096, 1), users.Limit(b))
}

func TestUserWeightsAreInherited(t *testing.T) {
	users := load(t, oneLeaf+"root.user-settings.j.doe.weight=0.3; root.user-settings.bo.weight=0.3; root.a.user-settings.bo.weight=0").Queue("root.a").Settings().Users
	assert.Equal(t, []float64{0.3, 0, 1}, []float64{users.Weight("j.doe"), users.Weight("bo"), users.Weight("cy")})
}

func TestAdmit(t *testing.T) {
	const (
		acls      = "yarn.acl.enable=true; yarn.cluster.max-application-priority=10; root.a.acl_application_max_priority=[group=ops max_priority=10][user=ann max_priority=3 default_priority=2]"
		lifetimes = "root.maximum-application-lifetime=100; root.default-application-lifetime=60; "
	)
	type s = policy.Submission
	ann := func(priority *int32, groups ...string) s { return s{User: "ann", Groups: groups, Priority: priority} }
	for name, c := range map[string]struct {
		site       string
		submission s
		terms      policy.Terms
		refusal    string
	}{
		"below the queue's part":   {submission: s{Apps: 2499, Portion: 0.25}},
		"at the queue's part":      {submission: s{Apps: 2500, Portion: 0.25}, refusal: "maximum-applications of root.a comes to 2500"},
		"before any node":          {submission: s{Apps: 2500, Portion: -1}, refusal: "comes to 2500"},
		"amounts before any node":  {site: "root.a.capacity=[memory=1024]; root.b.capacity=[memory=1024]", submission: s{Apps: 9000, Portion: -1}},
		"the queue's own limit":    {site: "root.a.maximum-applications=2", submission: s{Apps: 2}, refusal: "maximum-applications of root.a is 2"},
		"the limit of every queue": {site: "global-queue-max-application=7", submission: s{Apps: 7}, refusal: "global-queue-max-application is 7"},
		"the user's part":          {site: "root.a.minimum-user-limit-percent=50", submission: s{UserApps: 1250}, refusal: "minimum-user-limit-percent is 50"},
		"the cluster's limit":      {submission: s{ClusterApps: 10000}, refusal: "capacity.maximum-applications is 10000"},
		"the default priority":     {site: "root.a.default-application-priority=4", terms: policy.Terms{Priority: 4}},
		"the user's default":       {site: acls, submission: ann(nil, "staff"), terms: policy.Terms{Priority: 2}},
		"too high a priority":      {site: acls, submission: ann(new(int32(4))), refusal: "acl_application_max_priority of root.a"},
		"a group's priority":       {site: acls, submission: ann(new(int32(10)), "ops"), terms: policy.Terms{Priority: 10}},
		"a maximum that has risen": {site: acls, submission: ann(new(int32(11)), "ops"), refusal: "may not use priority 11"},
		"a user in no entry":       {site: acls, submission: s{User: "bo", Groups: []string{"staff"}}, refusal: "user bo may not use priority 0"},
		"a move":                   {site: acls, submission: s{User: "bo", Moved: true}},
		"ACLs that are off":        {site: acls + "; yarn.acl.enable=false", submission: ann(new(int32(4))), terms: policy.Terms{Priority: 4}},
		"a workflow": {site: "workflow-priority-mappings=Nightly:root.a:6; workflow-priority-mappings-override.enable=true",
			submission: s{Tags: []string{"workflowid:nightly"}}, terms: policy.Terms{Priority: 6}},
		"the default lifetime":        {site: lifetimes, terms: policy.Terms{Lifetime: time.Minute}},
		"too long a lifetime":         {site: lifetimes, submission: s{Lifetime: time.Hour}, terms: policy.Terms{Lifetime: 100 * time.Second}},
		"an inherited default is cut": {site: lifetimes + "root.a.maximum-application-lifetime=9", terms: policy.Terms{Lifetime: 9 * time.Second}},
		"zero lifts the maximum":      {site: "root.maximum-application-lifetime=100; root.a.maximum-application-lifetime=0"},
	} {
		terms, err := load(t, twoLeaves+c.site).Queue("root.a").Admit(c.submission)
		if c.refusal != "" {
			assert.ErrorContains(t, err, c.refusal, name)
		} else if assert.NoError(t, err, name) {
			assert.Equal(t, c.terms, terms, name)
		}
	}
}
