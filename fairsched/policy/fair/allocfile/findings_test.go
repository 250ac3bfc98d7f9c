package allocfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/fairsched/policy/finding"
	"github.com/fairisle/fairisle/fairsched/resource"
)

func inQueue(body string) string   { return `<queue name="a">` + body + `</queue>` }
func inPolicy(body string) string  { return `<queuePlacementPolicy>` + body + `</queuePlacementPolicy>` }
func tag(name, text string) string { return "<" + name + ">" + text + "</" + name + ">" }

// expect checks that each body gives exactly one finding, which holds the wanted
// text. A | in a body marks the line that the finding must name.
func expect(t *testing.T, severity finding.Severity, cases map[string]string) {
	t.Helper()
	for body, want := range cases {
		result := parse(strings.Replace(body, "|", "\n\n", 1), Options{MinAllocation: resource.Of(1024, 1)})
		if assert.Len(t, result.Findings, 1, body) {
			line := map[bool]string{false: "1", true: "3"}[strings.Contains(body, "|")]
			assert.Regexp(t, "^f:"+line+": "+severity.String()+": ", result.Findings[0].In("f"), body)
			assert.Contains(t, result.Findings[0].Message, want, body)
			assert.Equal(t, severity == finding.Error, result.Config == nil, body)
		}
	}
}

func TestErrors(t *testing.T) {
	expect(t, finding.Error, map[string]string{
		`|<queue>`:                                          "</allocations> does not close <queue> from line 3",
		`|<queue name=" "/>`:                                "has no name",
		`|<queue name="a.b"/>`:                              "holds a dot",
		`<queue name="a"/>|<queue name="root"/>`:            "has other queues beside it",
		`<queue name="` + strings.Repeat("a", 1020) + `"/>`: "limit of 1024 bytes",
		inQueue(`|<weight/>`):                               "<weight> is empty",
		inQueue(`|<allowPreemptionFrom/>`):                  "is empty",
		inQueue(tag("weight", "1,5")):                       `<weight> "1,5": not a number`,
		inQueue(tag("weight", "${w}")):                      "variables are not expanded",
		inQueue(tag("maxRunningApps", "2.0")):               "not a whole number",
		inQueue(tag("minSharePreemptionTimeout", "5s")):     "whole number of seconds",
		inQueue(tag("schedulingPolicy", "fare")):            "did you mean fair?",
		inQueue(tag("schedulingPolicy", "com.x.Own")):       "written in Java",
		inQueue(tag("maxResources", "memory=1")):            "did you mean memory-mb?",
		inQueue(`<queue name="b"/>|<reservation/>`):         "is for leaf queues",
		tag("defaultQueueSchedulingPolicy", "FIFO"):         "fifo is for leaves only",
		inPolicy(``): "is empty",
		inPolicy(strings.Repeat(`<rule name="specified"/>`, 1001)): "limit of 1000 rules",
		inPolicy(`|<rule/>`):                                                 "has no name",
		inPolicy(`|<rule name="primarygroup"/>`):                             "did you mean primaryGroup?",
		inPolicy(`|<rule name="specified"/>`):                                "could get past the last rule",
		inPolicy(`|<rule name="nestedUserQueue"/>`):                          "needs a rule inside it",
		inPolicy(`<rule name="user"/>|<rule name="reject"/>`):                "never be reached: the rule user on line 1",
		inPolicy(`<rule name="nestedUserQueue">|<rule name="user"/></rule>`): "cannot be nested",
		inPolicy(`<rule name="primaryGroup">|<rule name="reject"/></rule>`):  "cannot be nested",
		inPolicy(`<rule name="default">|<rule name="primaryGroup"/></rule>`): "cannot hold another rule",
	})
	assert.ErrorContains(t, Parse([]byte("<configuration/>"), Options{}).Err("f"), "f:1: error: the root element is <configuration>")
}

func TestWarningsOfWhatIsIgnored(t *testing.T) {
	expect(t, finding.Warning, map[string]string{
		inQueue("|" + tag("wieght", "2")):                        "did you mean <weight>?",
		inQueue(tag("maxresources", "")):                         "did you mean <maxResources>?",
		inQueue(tag("maxRunningJobs", "2")):                      "did you mean <maxRunningApps>?",
		inQueue(tag("queueMaxAppsDefault", "2")):                 "belongs directly in <allocations>",
		inQueue(tag("aclListReservations", "*")):                 "reservation system is not supported",
		inQueue(tag("maxChildResources", "50%")):                 "ignored on the leaf queue",
		inQueue("|# " + tag("weight", "2")):                      "it is no comment",
		inQueue(tag("weight", "2|<weight/>")):                    "inside <weight> is ignored",
		inQueue(`<queue name="b"/>|` + tag("maxAMShare", "0.1")): "ignored on the parent queue root.a",
		inQueue(tag("weight", "1") + tag("weight", "2")):         "is set again",
		tag("maxAMShare", "0.1"):                                 "did you mean <queueMaxAMShareDefault>?",
		tag("weight", "2"):                                       "ignored outside a queue",
		tag("defaultSchedulingMode", "fair"):                     "did you mean <defaultQueueSchedulingPolicy>?",
		tag("property", ""):                                      "belong in yarn-site.xml",
		`<queue name="a" weight="2"/>`:                           "did you mean the element <weight>?",
		`<queue name="a"/>|<queue name="a"/>`:                    "also declared on line 1",
		`<queue name="Root"/>`:                                   "did you mean root?",
		`<user name="ann "/>`:                                    "matched exactly",
		`<user name="ann"><maxApps/></user>`:                     "is not known inside <user>",
		inPolicy(` `):                                            "the rules in force stay",
		inPolicy(`<rule name="user" craete="false"/>`):           "did you mean create?",
	})
}

func TestWarningsOfWhatMisleads(t *testing.T) {
	expect(t, finding.Warning, map[string]string{
		inQueue(tag("minResources", "10%")):                                                          "Hadoop itself ignores it",
		inQueue(tag("maxResources", "memory-mb=4096")):                                               "Hadoop itself allows none",
		inQueue(tag("minResources", "1,024 mb, 1 vcores")):                                           "reads as 24 mb, 1 vcores",
		inQueue(tag("allowPreemptionFrom", "yes")):                                                   "counts as false",
		inQueue(tag("weight", "0")):                                                                  "only its minimum",
		inQueue(tag("aclAdministerApps", "")):                                                        "allows nobody",
		inQueue(tag("aclAdministerApps", "ann, bob")):                                                "are groups, not users: bob",
		inQueue(tag("aclAdministerApps", "ann\u00a0ops")):                                            "holds a space",
		inQueue(tag("aclAdministerApps", "ann,~hive")):                                               "proxy user",
		inQueue(tag("aclAdministerApps", "ann,*")):                                                   "wildcard only",
		inQueue(tag("aclSubmitApps", "ann")):                                                         "keeps nobody out of root.a",
		inQueue(tag("accessibleNodeLabels", "a&amp;b")):                                              "no node can have the label",
		tag("queueMaxAppsDefault", "5"):                                                              "limits the whole cluster",
		inQueue(tag("minResources", "4096 mb, 1 vcores") + tag("maxResources", "2048 mb, 1 vcores")): "the maximum is raised",
		inQueue(`<queue name="b">` + tag("minResources", "4096 mb, 1 vcores") + `</queue>|` + tag("maxResources", "2048 mb, 1 vcores")): "cannot all be met",
	})
}

func TestWarningsOfWhatCanNeverRun(t *testing.T) {
	expect(t, finding.Warning, map[string]string{
		inQueue("|" + tag("schedulingPolicy", "drf")):              "root.a is not created",
		inQueue("|" + tag("maxResources", "4096 mb, 0 vcores")):    "at least 1 vcore",
		inQueue(tag("maxResources", "0%")):                         "can never run anything",
		inQueue(tag("maxContainerAllocation", "512 mb, 1 vcores")): "at least 1 GB",
		inQueue(tag("maxResources", "1536 mb, 1 vcores")):          "can never start an ApplicationMaster",
		inQueue(tag("maxRunningApps", "0")):                        "can ever run",
		inQueue(tag("maxAMShare", "0")):                            "can ever start",
		tag("defaultQueueSchedulingPolicy", "drf") + `<queue name="root">|` + tag("schedulingPolicy", "fair") + `</queue>`: "no queue can be created below root",
		inPolicy(`|<rule name="default" queue="root"/>`):                                                                   "a parent queue",
		inQueue("") + inPolicy(`<rule name="default" queue="a.b"/>`):                                                       "below the leaf queue root.a",
		`<queue name="batch"/>` + inPolicy(`<rule name="default" queue="bacth"/>`):                                         "did you mean batch?",
		inPolicy(`<rule name="default" create="false"/><rule name="reject"/>`):                                             "root.default is not declared",
		inQueue("") + inPolicy(`<rule name="nestedUserQueue">|<rule name="default" queue="a"/></rule>`):                    "root.a is a leaf queue",
	})
}

func TestFindingsAreBoundedAndNeverHideAnError(t *testing.T) {
	result := parse(strings.Repeat("<x/>", 2*finding.MaxListed)+"<queue/>", Options{})
	assert.Len(t, result.Findings, finding.MaxListed+2)
	assert.ErrorContains(t, result.Err("f"), "has no name")
}
