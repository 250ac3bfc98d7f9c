package model

import (
	"errors"
	"fmt"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/internal/yarnid"
)

// The kinds of refusal, told apart with errors.Is. Any other error is a bad
// request. The text of every error is meant for the user.
var (
	// ErrNotFound matches the three kinds below it too.
	ErrNotFound    = fairsched.ErrNotFound
	ErrNoApp       = fmt.Errorf("application %w", ErrNotFound)
	ErrNoAttempt   = fmt.Errorf("attempt %w", ErrNotFound)
	ErrNoContainer = fmt.Errorf("container %w", ErrNotFound)

	ErrDenied     = fairsched.ErrDenied
	ErrInvalidAsk = fairsched.ErrInvalidAsk

	// ErrStore is no fault of the caller's, who may try again.
	ErrStore = errors.New("the ResourceManager cannot store its state")
	// ErrNotDurable is not quite a refusal: the command has been carried out.
	ErrNotDurable = errors.New("done, but a restart would undo it")

	// ErrNotRegistered tells an AM to register and send its state again.
	ErrNotRegistered = errors.New("the AM is not registered")
	// ErrOutOfTurn is a second registration or a wrong response id.
	ErrOutOfTurn = errors.New("the AM's call is out of turn")
	ErrBlacklist = errors.New("invalid blacklist")
	ErrRelease   = errors.New("invalid container release")
)

// refusal is an error of a kind, without the kind's own text: Hadoop's clients
// match some messages word for word.
type refusal struct {
	kind error
	text string
}

func (r *refusal) Error() string { return r.text }

func (r *refusal) Unwrap() error { return r.kind }

// Refuse returns an error of the kind, with only the given text.
func Refuse(kind error, format string, args ...any) error {
	return &refusal{kind, fmt.Sprintf(format, args...)}
}

// NoApp is Hadoop's refusal of an unknown application.
func NoApp(id yarnid.App) error {
	return Refuse(ErrNoApp, "Application with id '%s' doesn't exist in RM. Please check that the job submission was successful.", id)
}

// NoAttempt is Hadoop's refusal of an unknown attempt.
func NoAttempt(id yarnid.Attempt) error {
	return Refuse(ErrNoAttempt, "ApplicationAttempt with id '%s' doesn't exist in RM.", id)
}

// NoContainer is Hadoop's refusal of a container that is not live.
func NoContainer(id yarnid.Container) error {
	return Refuse(ErrNoContainer, "Container with id '%s' doesn't exist in RM.", id)
}
