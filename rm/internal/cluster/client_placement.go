package cluster

import (
	"slices"
	"strings"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/policy"
	"github.com/fairisle/fairisle/fairsched/policy/mapping"
	"github.com/fairisle/fairisle/rm/internal/auth/access"
)

// tagPlacement lets a service such as Hive have an application placed as if the user in its
// userid= tag had submitted it. The application is still the service's own [RMAppManager].
type tagPlacement struct {
	c *Cluster
	// tagged is set only while the scheduler takes such an application.
	tagged *access.User
}

// taggedUser returns nil unless the application is to be placed as another's. It looks up groups.
func (o *Options) taggedUser(a *app) *access.User {
	if !slices.Contains(o.TagPlacers, a.user) {
		return nil
	}
	for _, tag := range a.tags {
		if name, found := strings.CutPrefix(tag, "userid="); found && name != "" && !strings.Contains(name, "=") {
			return &access.User{Name: name, Groups: o.Groups(name)}
		}
	}
	return nil
}

func (p *tagPlacement) submit(spec fairsched.AppSpec, tagged *access.User) (queue string, err error) {
	p.tagged = tagged
	defer func() { p.tagged = nil }()
	return p.c.sched.Submit(spec)
}

// over returns the queues as the scheduler is to be given them.
func (p *tagPlacement) over(queues policy.Config) policy.Config { return taggedQueues{queues, p} }

type taggedQueues struct {
	policy.Config
	placement *tagPlacement
}

// Place falls back on the submitter's own queue where it may not use the tagged user's.
func (q taggedQueues) Place(request mapping.Request, tree policy.Tree) (string, error) {
	if tagged := q.placement.tagged; tagged != nil {
		theirs := request
		theirs.User, theirs.Groups = tagged.Name, tagged.Groups
		name, err := q.Config.Place(theirs, tree)
		if err != nil {
			return "", err
		}
		if submit, _ := q.placement.c.sched.QueueAccess(name, request.User, request.Groups); submit {
			return name, nil
		}
	}
	return q.Config.Place(request, tree)
}
