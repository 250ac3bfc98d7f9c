package cluster

import (
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// The keys of the limits in bytes.
const (
	SubmissionBytesKey = "fairisle.limits.submission-bytes"
	UserBytesKey       = "fairisle.limits.stored-bytes-per-user"
)

// entryBytes is about what an entry of a list, or a row of asks, takes in memory
// beside its text. An empty one is two bytes on the wire.
const entryBytes = 100

// storedBytes is what an application, or all of a user's, make us keep. The two kinds
// are limited apart, so that a backlog of submissions fails no running job's asks.
type storedBytes struct{ submissions, asks int }

func sizeOf(submission *yarnpb.ApplicationSubmissionContext) int {
	return proto.Size(submission) + entryBytes*entriesIn(submission.ProtoReflect())
}

// entriesIn counts the entries of a message's lists, at any depth.
func entriesIn(m protoreflect.Message) (count int) {
	for field, value := range m.Range {
		switch isMessage := field.Message() != nil; {
		case field.IsList():
			list := value.List()
			count += list.Len()
			for i := 0; isMessage && i < list.Len(); i++ {
				count += entriesIn(list.Get(i).Message())
			}
		case isMessage && !field.IsMap():
			count += entriesIn(value.Message())
		}
	}
	return count
}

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
func (c *Cluster) chargeKept(a *app) { c.charge(a, storedBytes{submissions: sizeOf(a.submission)}) }

// checkUserBytes judges whether one kind of a user's bytes may grow.
func (c *Cluster) checkUserBytes(user, kind string, held, more int) error {
	if more > 0 && held+more > c.opts.UserBytes {
		return fmt.Errorf("the %s of user %s take %d bytes, this needs %d more, and %s allows %d", kind, user, held, more, UserBytesKey, c.opts.UserBytes)
	}
	return nil
}

// LargestSubmission is in bytes.
func (c *Cluster) LargestSubmission() int { return c.opts.MaxSubmission }

// Owner returns an application's user, or "" if it is not known.
func (c *Cluster) Owner(id yarnid.App) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a := c.apps[id]; a != nil {
		return a.user
	}
	return ""
}
