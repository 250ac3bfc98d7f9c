package cluster

import "fmt"

// The keys of the limits in bytes.
const (
	SubmissionBytesKey = "fairisle.limits.submission-bytes"
	UserBytesKey       = "fairisle.limits.stored-bytes-per-user"
)

// storedBytes is what an application, or all of a user's, make us keep. The two kinds
// are limited apart, so that a backlog of submissions fails no running job's asks.
type storedBytes struct{ submissions, asks int }

// charge replaces what an application counts against its user.
func (c *Cluster) charge(a *app, now storedBytes) {
	sum := c.userBytes[a.user]
	sum.submissions += now.submissions - a.bytes.submissions
	sum.asks += now.asks - a.bytes.asks
	a.bytes, c.userBytes[a.user] = now, sum
	if sum == (storedBytes{}) {
		delete(c.userBytes, a.user)
	}
}

// chargeKept counts what history keeps of an application.
func (c *Cluster) chargeKept(a *app) { c.charge(a, storedBytes{submissions: a.prunedSize}) }

// checkUserBytes judges whether one kind of a user's bytes may grow.
func (c *Cluster) checkUserBytes(user, kind string, held, more int) error {
	if more > 0 && held+more > c.opts.UserBytes {
		return fmt.Errorf("the %s of user %s take %d bytes, this needs %d more, and %s allows %d", kind, user, held, more, UserBytesKey, c.opts.UserBytes)
	}
	return nil
}
