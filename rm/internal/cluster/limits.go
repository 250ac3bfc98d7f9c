package cluster

import (
	"fmt"

	"github.com/fairisle/fairisle/rm/internal/model"
)

// Limits keep one user from filling the ResourceManager's memory and its store.
type Limits struct {
	// AppsPerUser bounds a user's applications that have not ended.
	AppsPerUser int
	// AsksPerApp bounds an application's rows of asks and names on its blacklist.
	AsksPerApp int
	// MaxSubmission bounds the bytes of one submission. UserBytes bounds those of all
	// of a user's, with what history keeps of them, and likewise those of the user's asks.
	MaxSubmission, UserBytes int
	// SubmissionBytes is the most that the store takes, or 0 if that has no bound.
	SubmissionBytes int
}

func checkTrackingURL(url string) error {
	return model.CheckLength("the tracking address", url, model.MaxText)
}

// checkSize comes before the store, which would fail all that is written together
// with a record that it cannot take.
func (l *Limits) checkSize(user string, sub *model.Submission) error {
	if sub.Bytes > l.MaxSubmission {
		return fmt.Errorf("the submission takes %d bytes, and %s allows %d", sub.Bytes, SubmissionBytesKey, l.MaxSubmission)
	}
	if size, most := sub.WireBytes+len(user), l.SubmissionBytes; most > 0 && size > most {
		return fmt.Errorf("the submission takes %d bytes, and %d is the most that fits; see yarn.resourcemanager.zk-max-znode-size.bytes", size, most)
	}
	if rows := sub.AM.Sent; rows > l.AsksPerApp {
		return model.Refuse(model.ErrInvalidAsk, "Invalid resource request: the AM has %d asks, and fairisle.limits.asks-per-application allows %d", rows, l.AsksPerApp)
	}
	return model.CheckLength("the application's name", sub.Name, model.MaxText)
}

// checkAppLimit counts submissions that are being stored too.
func (c *Cluster) checkAppLimit(user string) error {
	count := 0
	if root := c.tallies["root"]; root != nil {
		count = root.unfinished[user]
	}
	if count+len(c.saving) >= c.opts.AppsPerUser {
		for _, a := range c.saving {
			if a.user == user {
				count++
			}
		}
	}
	if count >= c.opts.AppsPerUser {
		return fmt.Errorf("user %s has %d applications that have not ended, which is all that fairisle.limits.applications-per-user allows", user, count)
	}
	return nil
}

// checkAskLimit takes every row that wants something for a new one. That gives a
// bound which costs nothing to keep. The scheduler is asked for the true count only
// when the bound has doubled, or would have the call refused.
func (c *Cluster) checkAskLimit(a *app, call *AllocateCall) error {
	added, longest, bytes := len(call.Blacklist), a.longestPlace, a.bytes
	for _, name := range call.Blacklist {
		longest = max(longest, len(name))
	}
	for i := range call.Asks {
		if ask := &call.Asks[i]; ask.Count > 0 {
			added, longest = added+1, max(longest, len(ask.Location))
		}
	}
	if added == 0 {
		return nil
	}
	check := func() error {
		if a.askBound+added > c.opts.AsksPerApp {
			return fmt.Errorf("the application has %d asks and sends %d more, and fairisle.limits.asks-per-application allows %d", a.askBound, added, c.opts.AsksPerApp)
		}
		bytes.asks = (a.askBound + added) * (model.EntryBytes + longest)
		return c.checkUserBytes(a.user, "asks", c.userBytes[a.user].asks, bytes.asks-a.bytes.asks)
	}
	const slack = 64
	if a.askBound > 2*a.askCount+slack || check() != nil {
		a.askCount = c.sched.AskRows(a.id)
		a.askBound = a.askCount
		if err := check(); err != nil {
			return model.Refuse(model.ErrInvalidAsk, "Invalid resource request: %v", err)
		}
	}
	a.askBound, a.longestPlace = a.askBound+added, longest
	c.charge(a, bytes)
	return nil
}
