package model

import (
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// Submission is what a client asks for, before the site's defaults and limits apply.
type Submission struct {
	ID                yarnid.App
	Name, Type, Queue string
	// PriorityGiven is false if the queue's default is to apply.
	Priority      int32
	PriorityGiven bool
	// Tags are sorted and distinct.
	Tags  []string
	Label string
	// LabelGiven is true if the submission stated a Label, even an empty one.
	LabelGiven                bool
	Unmanaged, KeepContainers bool
	NamesReservation          bool
	Viewers, Modifiers        acl.List
	// MaxAttempts, FailureWindow and Lifetime count only if they are positive.
	MaxAttempts             int
	FailureWindow, Lifetime time.Duration
	AM                      AMRequest

	// Context is the submission as it came. The cluster does not read it, and keeps it
	// for the store, the launcher and the renewer of tokens.
	Context *yarnpb.ApplicationSubmissionContext
	// WireBytes is its size when encoded. Bytes is about what it takes in memory, and
	// PrunedBytes what is left of that once the application has ended.
	WireBytes, Bytes, PrunedBytes int
}

// AMRequest is the resource request for a managed AM's own container.
type AMRequest struct {
	// Asks has exactly one row for any location, unless Invalid is set.
	Asks []fairsched.Ask
	// Sent is the number of requests in the submission.
	Sent int
	// Invalid says why no AM can be started. UnknownTypes refuses only a new
	// submission, so that removing a resource type fails no recovered application.
	Invalid, UnknownTypes error
}
