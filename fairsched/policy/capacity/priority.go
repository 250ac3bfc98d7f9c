package capacity

import (
	"fmt"
	"strings"

	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/fairsched/policy"
)

// PriorityACL is one entry of acl_application_max_priority.
type PriorityACL struct {
	Who          acl.List
	Max, Default int32
}

// Workflows are the workflow-priority-mappings that are in force.
type Workflows struct {
	// TagPrefix starts the tag that carries a workflow's id.
	TagPrefix  string
	Priorities map[Workflow]int32
}

// Workflow is an id, in lower case, and the full name of a queue in or below which it runs.
type Workflow struct{ ID, Queue string }

// CheckPriority returns why the user may not give an application of the leaf this priority, or nil.
// The caller cuts it to the cluster's maximum, which may have risen since the queues were read.
func (q *Queue) CheckPriority(user string, groups []string, priority int32) error {
	if !q.config.ACLs || len(q.PriorityACLs) == 0 {
		return nil
	}
	for _, entry := range q.PriorityACLs {
		if priority <= entry.Max && entry.Who.Allows(user, groups) {
			return nil
		}
	}
	return fmt.Errorf("user %s may not use priority %d: acl_application_max_priority of %s is %s",
		user, priority, q.Name, strings.TrimSpace(q.PriorityACLText))
}

func (q *Queue) priorityOf(s *policy.Submission) (int32, error) {
	if mapped, ok := q.workflowPriority(s.Tags); ok {
		return mapped, q.CheckPriority(s.User, s.Groups, min(mapped, q.config.MaxPriority))
	}
	if s.Priority != nil {
		return *s.Priority, q.CheckPriority(s.User, s.Groups, *s.Priority)
	}
	priority := q.defaultPriorityOf(s.User, s.Groups)
	if s.Moved {
		return priority, nil
	}
	return priority, q.CheckPriority(s.User, s.Groups, min(priority, q.config.MaxPriority))
}

func (q *Queue) defaultPriorityOf(user string, groups []string) int32 {
	for _, entry := range q.PriorityACLs {
		if q.config.ACLs && entry.Who.Allows(user, groups) {
			return entry.Default
		}
	}
	return q.DefaultPriority
}

func (q *Queue) workflowPriority(tags []string) (int32, bool) {
	workflows := &q.config.Workflows
	for _, tag := range tags {
		id, ok := strings.CutPrefix(strings.TrimSpace(tag), workflows.TagPrefix)
		for at := q; ok && at.Parent != nil; at = at.Parent {
			if priority, found := workflows.Priorities[Workflow{strings.ToLower(id), at.Name}]; found {
				return priority, true
			}
		}
	}
	return 0, false
}
