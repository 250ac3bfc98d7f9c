package cluster

import (
	"fmt"

	"github.com/fairisle/fairisle/internal/conf/keys"
)

// storedBytes is what an application, or all of a user's, make us keep. The two kinds
// are limited apart, so that a backlog of submissions fails no running job's asks.
type storedBytes struct{ submissions, asks int }

// userBytes sums what each user's applications make us keep.
type userBytes struct {
	limit  int
	byUser map[string]storedBytes
}

// charge replaces what an application counts against its user.
func (u *userBytes) charge(a *app, now storedBytes) {
	sum := u.byUser[a.user]
	sum.submissions += now.submissions - a.bytes.submissions
	sum.asks += now.asks - a.bytes.asks
	a.bytes, u.byUser[a.user] = now, sum
	if sum == (storedBytes{}) {
		delete(u.byUser, a.user)
	}
}

// chargeKept counts what history keeps of an application.
func (u *userBytes) chargeKept(a *app) { u.charge(a, storedBytes{submissions: a.prunedSize}) }

// check judges whether one kind of a user's bytes may grow.
func (u *userBytes) check(user, kind string, held, more int) error {
	if more > 0 && held+more > u.limit {
		return fmt.Errorf("the %s of user %s take %d bytes, this needs %d more, and %s allows %d", kind, user, held, more, keys.StoredBytesPerUser, u.limit)
	}
	return nil
}

func (u *userBytes) checkSubmission(user string, more int) error {
	return u.check(user, "submissions", u.byUser[user].submissions, more)
}

func (u *userBytes) checkAsks(user string, more int) error {
	return u.check(user, "asks", u.byUser[user].asks, more)
}
