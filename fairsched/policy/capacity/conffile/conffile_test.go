package conffile

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/capacity"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
	"github.com/fairisle/fairisle/fairsched/resource"
)

const (
	base     = "root.queues=a,b; root.a.capacity=40; root.b.capacity=60; "
	nested   = base + "root.a.queues=x; root.a.x.capacity=100; "
	absolute = "root.queues=a; root.a.capacity=[memory=4096,vcores=4]; "
	asJSON   = base + "mapping-rule-format=json; mapping-rule-json="
)

// parse reads "key=value; key=value", each on a line of its own. A key that does not start
// with "yarn." gets the prefix.
func parse(text string, options Options) Result {
	var properties []Property
	for i, item := range strings.Split(text, "; ") {
		name, value, _ := strings.Cut(item, "=")
		if !strings.HasPrefix(name, "yarn.") {
			name = prefix + name
		}
		properties = append(properties, Property{Name: name, Value: value, File: "cs.xml", Line: i + 1})
	}
	return Parse(properties, options)
}

func refusals() map[string]string {
	return map[string]string{
		"":                              "capacity-scheduler.xml: error: yarn.scheduler.capacity.root.queues: root has no queues",
		base + "root.a.capacity=lots":   `cs.xml:4: error: yarn.scheduler.capacity.root.a.capacity: "lots" is not a percent`,
		base + "root.a.capacity=39.9":   "sums to 99.9, and must sum to 100",
		base + "root.a.capacity=101":    "from 0 to 100",
		base + "root.a.capacity=10001w": "from 0 to 10000",
		base + "root.a.accessible-node-labels.x.capacity=2w": "root.a.accessible-node-labels.x.capacity: it is not in percent",
		base + "root.a.capacity=2w":                          "forms may be mixed only if",
		base + "root.a.capacity=[memory=5%]":                 "need yarn.scheduler.capacity.legacy-queue-mode.enabled",
		base + "root.a.capacity=[memory=4GB]":                "is not an amount",
		base + "root.a.maximum-capacity=2w":                  "cannot be a weight",
		base + "root.a.queues=x":                             "sums to 0",
		base + "root.queues=a.x":                             "has a dot",
		base + "root.a.state=DRAINING":                       "neither RUNNING nor STOPPED",
		base + "root.a.priority= ":                           "not a whole number",
		base + "root.a.ordering-policy=drf":                  "no ordering policy",
		base + "resource-calculator=Mine":                    "is neither",
		base + "queue-mappings=x:ann:a":                      "not of the form",
		base + "queue-mappings=u:ann:c":                      "there is no queue named c",
		base + "queue-mappings=u:ann:a.%user":                "root.a is a leaf queue",
		base + "mapping-rule-format=yaml":                    "neither legacy nor json",

		base + "root.a.ordering-policy=utilization":                                         "root.a is a leaf",
		base + "root.a.maximum-allocation=memory-mb=9Gi,vcores=1":                           "9 GB is above the cluster's maximum allocation of 8 GB",
		base + "root.user-settings.ann.weight=1.5":                                          "root.user-settings.ann.weight: a weight in root.a must be from 0 to 1",
		base + "root.maximum-application-lifetime=5; root.a.default-application-lifetime=6": "6 is above",
		base + "root.a.acl_application_max_priority=[user=a max_priority=high]":             "not a whole number",
		base + "root.gone.accessible-node-labels.gpu.capacity=5":                            "root has all of any label",
		base + "root.a.accessible-node-labels= ; root.a.default-node-label-expression=gpu":  "the default label of root.a is gpu",
		base + "workflow-priority-mappings=a:b":                                             "ID:QUEUE:PRIORITY",
		base + "mapping-rule-format=json; mapping-rule-json-file=rules":                     "no file can be read",

		nested + "root.a.capacity=0; root.b.capacity=100":                        "allow-zero-capacity-sum",
		nested + "root.a.ordering-policy=fifo":                                   "root.a is a parent",
		nested + "root.a.state=stopped; root.a.x.state=running":                  "while its parent is stopped",
		nested + "root.a.accessible-node-labels=l; root.a.x." + labelsKey + "=*": "which its parent lacks",
		nested + "root.a.x.capacity=[memory=1024]":                               "either both are absolute",
		nested + "queue-mappings=g:ops:a":                                        "not a leaf queue",
		absolute + "root.a.maximum-capacity=[memory=1024,vcores=4]":              "below the queue's guarantee",
		absolute + "root.a.queues=x; root.a.x.capacity=[memory=5000]":            "more than its own",

		asJSON + "{": "not JSON",
		asJSON + `{"rules":[{"type":"group","matches":"*","policy":"user"}]}`:  "rule 1: * cannot stand for a group",
		asJSON + `{"rules":[{"type":"user","matches":"*","policy":"custom"}]}`: "needs customPlacement",
	}
}

func TestRefusals(t *testing.T) {
	for site, want := range refusals() {
		result := parse(site, Options{})
		assert.ErrorContains(t, result.Err(), want, site)
		assert.Nil(t, result.Config)
	}
	gpus := append(resource.Standard(), resource.Type{Name: "yarn.io/gpu"})
	assert.ErrorContains(t, parse(base, Options{Types: gpus}).Err(), "needs org.apache.hadoop.yarn.util.resource.DominantResourceCalculator")
}

// warnings has "" for what loads without a word.
func warnings() map[string]string {
	return map[string]string{
		base + "root.a.capacity=39.96; root.a.state=; root.a.priority=0x10; root.a.user-limit-factor=2f":           "",
		base + "root.a.queues=capacity; root.a.capacity.capacity=1w; lazy-preemption-enabled=true":                 "",
		base + "legacy-queue-mode.enabled=false; root.a.capacity=[memory=5%,vcores=1w]":                            "",
		base + "root.a.queues=x; root.a.allow-zero-capacity-sum=true; root.a.x.maximum-applications=5":             "",
		absolute + "root.queues=a,b; root.b.capacity=[memory=0,vcores=0]; root.b.maximum-applications=5":           "",
		"root.auto-queue-creation-v2.enabled=true; root.x.y.capacity=3w; root.auto-queue-creation-v2.max-queues=9": "",

		base + "root.a.user-limit-facter=2":                                                  "did you mean user-limit-factor?",
		base + "root.a.accessible-node-labels.gpu.capasity=2; yarn.node-labels.enabled=true": "did you mean accessible-node-labels.gpu.capacity?",
		base + "node-locality-dealy=2":                                                       "did you mean node-locality-delay?",
		base + "a.state=STOPPED":                                                             "did you mean root.a.state?",
		base + MonitorPrefix + "max-wait-before-kill=1":                                      "did you mean max_wait_before_kill?",
		base + "root.A.capacity=nonsense":                                                    "root.queues does not list A; did you mean a?",
		nested + "root.a.user-limit-factor=nonsense":                                         "does nothing on a parent queue",
		base + "root.a.leaf-queue-template.capacity=5":                                       "unless auto-create-child-queue.enabled of root.a is true",
		base + "root.a.capacity=0.001; root.b.capacity=100":                                  "root.a rejects every application",
		base + "root.a.maximum-am-resource-percent=20":                                       "write 0.2 for 20 percent",
		base + "root.a.maximum-capacity=[memory=1]":                                          "in brackets if and only if",
		base + "root.a.disable_preemption=yes":                                               "neither true nor false",
		base + "root.a.acl_submit_applications=ann":                                          "unless yarn.acl.enable is true",
		base + "root.a.default-node-label-expression=gpu":                                    "unless yarn.node-labels.enabled is true",
		base + "root.auto-queue-creation-v2.enabled=true":                                    "do not use weights",
		base + "mapping-rule-json={}":                                                        "the other format",
		base + "yarn.acl.enable=true; root.a.acl_administer_queue=ann":                       "a grant on root counts everywhere",

		"root.auto-queue-creation-v2.enabled=true; root.auto-queue-creation-v2.template.priority=x": "the key is ignored",
	}
}

func TestWarnings(t *testing.T) {
	for site, want := range warnings() {
		result := parse(site, Options{})
		assert.NoError(t, result.Err(), site)
		if want == "" {
			assert.Empty(t, result.Findings, site)
		} else if assert.Len(t, result.Findings, 1, site) {
			assert.Contains(t, result.Findings[0].Message, want)
		}
	}
}

func TestRefresh(t *testing.T) {
	const onlyB = "root.queues=b; root.b.capacity=100; "
	for _, c := range []struct{ before, after, refusal string }{
		{base, onlyB, "root.a cannot be removed"},
		{base, onlyB + "root.a.state=STOPPED", ""},
		{nested + "root.a.state=STOPPED", onlyB, ""},
		{base, nested, "cannot become a parent"},
		{base, nested + "root.a.state=STOPPED", ""},
		{nested + "root.a.x.state=STOPPED", base, ""},
		{base, base + "root.maximum-allocation-mb=4096", "cannot lower the maximum allocation"},
		{nested, nested + "root.a.auto-create-child-queue.enabled=true", "cannot be changed by a refresh"},
		{base + "root.a.auto-create-child-queue.enabled=true", base, "cannot be changed by a refresh"},
	} {
		err := parse(c.after, Options{Previous: parse(c.before, Options{}).Config}).Err()
		if c.refusal == "" {
			assert.NoError(t, err, c)
		} else {
			assert.ErrorContains(t, err, c.refusal, c)
		}
	}
}

func TestOnlyRunningRestartsAQueue(t *testing.T) {
	stopped := Options{Previous: parse(nested+"root.a.state=STOPPED", Options{}).Config}
	assert.True(t, parse(nested, stopped).Config.Queue("root.a").Stopped)
	restarted := parse(nested+"root.a.state=RUNNING", stopped).Config
	assert.False(t, restarted.Queue("root.a").Stopped)
	assert.True(t, restarted.Queue("root.a.x").Stopped)
}

func TestARemovedQueueStaysStoppedAndThenGoes(t *testing.T) {
	c := parse(base+"root.a.state=STOPPED", Options{}).Config
	for range 2 {
		c = parse("root.queues=b; root.b.capacity=100", Options{Previous: c}).Config
		draining := c.Dynamic(c.RootQueue(), "root.a", false)
		assert.True(t, draining.Stopped)
		assert.Zero(t, draining.EmptyLife)
	}
}

func TestRulesFromAFile(t *testing.T) {
	options := Options{ReadFile: func(name string) ([]byte, error) {
		if name != "rules" {
			return nil, errors.New("no such file")
		}
		return []byte(`{"rules":[{"type":"user","matches":"*","policy":"reject"}]}`), nil
	}}
	const site = base + "mapping-rule-format=json; mapping-rule-json-file=rules"
	assert.Len(t, parse(site, options).Config.Mappings, 1)
	assert.ErrorContains(t, parse(site+"2", options).Err(), "no such file")
}

func TestTheTreeIsBounded(t *testing.T) {
	var deep, wide strings.Builder
	for i := range capacity.MaxDepth {
		fmt.Fprintf(&deep, "root%s.queues=q; ", strings.Repeat(".q", i))
	}
	assert.ErrorContains(t, parse(deep.String(), Options{}).Err(), "at most 32 levels")
	for i := range MaxQueues - 1 {
		fmt.Fprintf(&wide, "q%d,", i)
	}
	site := "root.q0.capacity=100; root.queues=" + wide.String()
	assert.NoError(t, parse(site, Options{}).Err())
	assert.ErrorContains(t, parse(site+"more", Options{}).Err(), "at most 20000 queues")
}

func FuzzParse(f *testing.F) {
	for _, seeds := range []map[string]string{refusals(), warnings()} {
		for site := range seeds {
			f.Add(site)
		}
	}
	f.Fuzz(func(t *testing.T, site string) {
		result := parse(site, Options{})
		c := result.Config
		require.Equal(t, c == nil, result.Err() != nil)
		if c == nil {
			return
		}
		require.NoError(t, parse(site, Options{Previous: c}).Err(), "a refresh that changes nothing")
		_, _ = c.Place(mapping.Request{User: "ann"}, c.DeclaredTree())
		var check func(party *policy.Party)
		check = func(party *policy.Party) {
			require.False(t, party.Min.HasNegative() || !party.Min.FitsIn(party.Max) || !(party.Portion >= 0), "%+v", party)
			for i := range party.Children {
				check(&party.Children[i])
			}
		}
		for label := range c.Root.Capacities {
			for _, size := range []resource.Vector{{}, resource.Of(100_000, 7)} {
				root := c.Root.Party()
				c.Bound(policy.Partition{Label: label, Capacity: size}, root)
				check(root)
			}
		}
	})
}
