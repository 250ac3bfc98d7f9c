//go:build conformance

package parity

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
)

const placementQueues = `<queue name="root">
<queue name="default"/> <queue name="ops"/> <queue name="bob"/>
<queue name="dev" type="parent"/>
<queue name="teams"><queue name="ann"/><queue name="ops"/></queue>
</queue>`

func policy(rules string) string { return "<queuePlacementPolicy>" + rules + "</queuePlacementPolicy>" }

// everyPair lets each user ask for each queue.
func everyPair(users []string, queues ...string) []submission {
	var pairs []submission
	for _, user := range users {
		for _, queue := range queues {
			pairs = append(pairs, submission{user, queue})
		}
	}
	return pairs
}

// placementTable holds every kind of user, and every kind of queue name. The
// applications stay, so later rows meet the queues that earlier ones created.
//
// No name has an empty part, as a..b has: Hadoop's ResourceManager dies of it.
func placementTable() []submission {
	return slices.Concat(
		everyPair([]string{"ann", "bob", "cy.d", "eve", "root"}, "default", "ops", "fresh"),
		everyPair([]string{"ann"}, "root.default", "root", "teams", "teams.ann", "root.dev.x.y", "ops.below", ".a", "a.", " a", "Ops"),
	)
}

func testPlacement(t *testing.T, tw twins) {
	rootsQueues := map[string]map[string]string{"no policy": {"default": "root.root"}}
	for name, rules := range map[string]string{
		"no policy":      "",
		"declared only":  policy(`<rule name="specified" create="false"/><rule name="user" create="no"/><rule name="reject"/>`),
		"primary group":  policy(`<rule name="specified" create="false"/><rule name="primaryGroup"/>`),
		"existing group": policy(`<rule name="secondaryGroupExistingQueue"/><rule name="default" queue="spare.room"/>`),
		"user in group": policy(`<rule name="nestedUserQueue"><rule name="primaryGroup" create="false"/></rule>` +
			`<rule name="nestedUserQueue"><rule name="secondaryGroupExistingQueue"/></rule><rule name="specified"/><rule name="default"/>`),
		"user in any group": policy(`<rule name="user"><rule name="primaryGroup"/></rule>`),
		"below a fixed parent": policy(`<rule name="user" create="false"><rule name="default" queue="teams"/></rule>` +
			`<rule name="secondaryGroupExistingQueue"><rule name="default" queue="root.teams"/></rule>` +
			`<rule name="primaryGroup"><rule name="user"/></rule>`),
		"below the named queue": policy(`<rule name="nestedUserQueue"><rule name="specified"/></rule><rule name="default" queue=".bad"/>`),
	} {
		t.Run(name, func(t *testing.T) { checkPlacementTable(t, tw, file(placementQueues+rules), rootsQueues[name]) })
	}
	t.Run("ACLs", func(t *testing.T) {
		checkPlacement(t, tw, file(`<queue name="root">
		  <aclSubmitApps> </aclSubmitApps><aclAdministerApps>root</aclAdministerApps>
		  <queue name="open"><aclSubmitApps>eve *</aclSubmitApps></queue>
		  <queue name="comma"><aclSubmitApps>eve, bob, ops</aclSubmitApps></queue>
		  <queue name="star"><aclSubmitApps>eve,*</aclSubmitApps></queue>
		  <queue name="p"><aclAdministerApps> dev</aclAdministerApps><queue name="c"><aclSubmitApps>bob</aclSubmitApps></queue></queue>
		</queue>`), everyPair([]string{"ann", "bob", "cy.d", "eve", "root"}, "open", "comma", "star", "p.c"))
	})
}

// checkPlacementTable allows for one difference. Where Hadoop takes the user root
// for the root queue, it rejects the application; rootsQueues has ours, by the queue asked for.
func checkPlacementTable(t *testing.T, tw twins, text string, rootsQueues map[string]string) {
	checkPlacement(t, tw, text, slices.DeleteFunc(placementTable(), func(s submission) bool { return s.user == "root" && rootsQueues[s.queue] != "" }))
	for asked, want := range rootsQueues {
		assert.Equal(t, rejected, tw.hadoop.place(t, submission{"root", asked}))
		if tw.ours.Cluster.RM.Kind == cluster.Fairisle {
			assert.Equal(t, want, tw.ours.place(t, submission{"root", asked}))
		}
	}
}

func checkPlacement(t *testing.T, tw twins, text string, table []submission) {
	tw.load(t, text, text)
	outcomes := tw.submit(t, table)
	assert.Greater(t, len(slices.Compact(outcomes)), 1, "the table tells submissions apart")
	tw.compare(t)
}
