package cluster

import (
	"fmt"

	"github.com/fairisle/fairisle/internal/conf/keys"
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
		return fmt.Errorf("the submission takes %d bytes, and %s allows %d", sub.Bytes, keys.SubmissionBytes, l.MaxSubmission)
	}
	if size, most := sub.WireBytes+len(user), l.SubmissionBytes; most > 0 && size > most {
		return fmt.Errorf("the submission takes %d bytes, and %d is the most that fits; see %s", size, most, keys.ZKMaxNodeSize)
	}
	if rows := sub.AM.Sent; rows > l.AsksPerApp {
		return model.Refuse(model.ErrInvalidAsk, "Invalid resource request: the AM has %d asks, and %s allows %d", rows, keys.RequestsPerApplication, l.AsksPerApp)
	}
	return model.CheckLength("the application's name", sub.Name, model.MaxText)
}
