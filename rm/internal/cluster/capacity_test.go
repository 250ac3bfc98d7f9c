package cluster_test

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// capacitySite has the leaves default and etl.
func capacitySite(site, queues map[string]string) rig.Options {
	all := map[string]string{"root.queues": "default,etl", "root.default.capacity": "50", "root.etl.capacity": "50"}
	maps.Copy(all, queues)
	return rig.Options{Site: site, Capacity: all}
}

func askingPriority(priority int32) rig.Edit {
	return func(ctx *yarnpb.ApplicationSubmissionContext) { ctx.Priority = yarnconv.PriorityPB(priority) }
}

func TestTheTermsThatAQueueGivesOutlastARestart(t *testing.T) {
	site := map[string]string{"yarn.cluster.max-application-priority": "5", "yarn.node-labels.enabled": "true"}
	queues := map[string]string{
		"root.etl.default-application-priority": "9", "root.etl.default-application-lifetime": "60",
		"root.etl.default-node-label-expression": "gpu", "root.etl.accessible-node-labels.gpu.capacity": "100",
	}
	r := rig.New(t, capacitySite(site, queues))
	assert.ErrorContains(t, r.Submit(rig.Owner, r.Submission(rig.InQueue("etl"))), "default-node-label-expression of root.etl")
	require.NoError(t, r.AddLabels("yarn", []model.LabelSpec{{Name: "gpu", Exclusive: true}}))
	app, expires := r.Accept(rig.InQueue("etl")), r.Now().Add(time.Minute)
	assert.Zero(t, r.Accept(rig.InQueue("etl"), askingPriority(0)).View().Priority, "a priority of 0 is a choice")
	for range 2 {
		view := app.View()
		assert.EqualValues(t, 5, view.Priority)
		assert.Equal(t, []string{"gpu", "gpu"}, []string{view.Label, view.AMLabel})
		assert.True(t, expires.Equal(view.Expires))
		r.Restart(capacitySite(site, nil))
	}
	r.Jump(time.Minute)
	assert.Equal(t, model.AppKilled, app.View().State)
}

func TestALaterLifetimeIsCutToTheQueuesMaximum(t *testing.T) {
	r := rig.New(t, capacitySite(nil, map[string]string{"root.default.maximum-application-lifetime": "100", "root.default.default-application-lifetime": "10"}))
	app, last := r.Accept(), r.Now().Add(100*time.Second)
	r.Jump(5 * time.Second)
	assert.True(t, last.Equal(rig.Must(r.SetExpiry(rig.Owner, app.ID, r.Now().Add(time.Hour)))))
	assert.True(t, last.Equal(app.View().Expires))
}

func TestThePriorityACLBindsLaterChanges(t *testing.T) {
	r := rig.New(t, capacitySite(map[string]string{"yarn.acl.enable": "true", "yarn.cluster.max-application-priority": "10"},
		map[string]string{"root.default.acl_application_max_priority": "[user=alice max_priority=3 default_priority=2]"}))
	assert.ErrorContains(t, r.Submit(rig.Owner, r.Submission(askingPriority(4))), "acl_application_max_priority")
	app := r.Accept()
	assert.ErrorIs(t, rig.Err(r.SetPriority(rig.Owner, app.ID, 4)), model.ErrDenied)
	assert.EqualValues(t, 2, app.View().Priority)
	assert.EqualValues(t, 3, rig.Must(r.SetPriority(rig.Owner, app.ID, 3)))
}

func TestQueueACLsBindOnlyIfACLsAreOn(t *testing.T) {
	closed := map[string]string{"root.acl_submit_applications": " ", "root.acl_administer_queue": " "}
	rig.New(t, capacitySite(nil, closed)).Accept()
	r := rig.New(t, capacitySite(map[string]string{"yarn.acl.enable": "true"}, closed))
	assert.ErrorIs(t, r.Submit(rig.Owner, r.Submission()), model.ErrDenied)
}

func TestAnApplicationIsPlacedByItsName(t *testing.T) {
	r := rig.New(t, capacitySite(map[string]string{"yarn.scheduler.queue-placement-rules.app-name": "nightly:etl"}, nil))
	app := r.Accept(func(ctx *yarnpb.ApplicationSubmissionContext) { ctx.ApplicationName = new("nightly") })
	assert.Equal(t, "root.etl", app.View().Queue)
}

func TestATagPlacesAnApplicationAsAnotherUsers(t *testing.T) {
	const tags = "yarn.resourcemanager.application-tag-based-placement."
	for name, c := range map[string]struct{ enabled, listed, mayUseETL, want string }{
		"listed":         {"true", "hive,alice", "alice", "root.etl"},
		"not listed":     {"true", "hive", "alice", "root.default"},
		"turned off":     {"false", "alice", "alice", "root.default"},
		"may not submit": {"true", "alice", "bob", "root.default"},
	} {
		r := rig.New(t, capacitySite(map[string]string{"yarn.acl.enable": "true", tags + "enable": c.enabled, tags + "username.whitelist": c.listed}, map[string]string{
			"queue-mappings": "u:bob:etl,u:alice:default", "queue-mappings-override.enable": "true",
			"root.acl_submit_applications": " ", "root.acl_administer_queue": " ",
			"root.default.acl_submit_applications": "*", "root.etl.acl_submit_applications": c.mayUseETL,
		}))
		view := r.Accept(rig.Tagged("userid=bob")).View()
		assert.Equal(t, []string{c.want, rig.Owner}, []string{view.Queue, view.User}, name)
		assert.Equal(t, "root.default", r.Accept().View().Queue, name)
	}
}

func TestATemplatesACLAdmitsTheApplicationThatCreatesTheQueue(t *testing.T) {
	r := rig.New(t, capacitySite(map[string]string{"yarn.acl.enable": "true"}, map[string]string{
		"root.acl_submit_applications": " ", "root.acl_administer_queue": " ", "root.etl.auto-queue-creation-v2.enabled": "true",
		"root.etl.auto-queue-creation-v2.leaf-template.acl_submit_applications": rig.Owner,
	}))
	assert.ErrorIs(t, r.Submit("mallory", r.Submission(rig.InQueue("root.etl.new"))), model.ErrDenied)
	assert.Equal(t, "root.etl.new", r.Accept(rig.InQueue("root.etl.new")).View().Queue)
}
