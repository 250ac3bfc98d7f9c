package hadoop

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

var (
	// appStates includes two that no application of ours is ever seen in.
	appStates = []model.AppState{
		model.AppNew, "NEW_SAVING", "SUBMITTED", model.AppAccepted,
		model.AppRunning, model.AppFinished, model.AppFailed, model.AppKilled,
	}
	finalStatuses = []model.FinalStatus{
		model.StatusUndefined, model.StatusSucceeded, model.StatusFailed, model.StatusKilled, model.StatusEnded,
	}
)

// parseFilter reads the query of GET /apps.
func parseFilter(query url.Values) (f model.Filter, err error) {
	f = model.Filter{Types: listed(query, "applicationTypes"), Tags: listed(query, "applicationTags"), Name: query.Get("name")}
	if user := query.Get("user"); user != "" {
		f.Users = []string{user}
	}
	if queue := query.Get("queue"); queue != "" {
		f.Queues = []string{queue}
	}
	if text := query.Get("finalStatus"); text != "" {
		var ok bool
		if f.FinalStatus, ok = oneOf(text, finalStatuses); !ok {
			return f, refusal.IllegalArgument.Errorf("the final status %q is not one of %s", text, javaList(finalStatuses))
		}
	}
	if f.States, err = parseStates(append(listed(query, "states"), listed(query, "state")...)); err != nil {
		return f, err
	}
	if f.StartedFrom, f.StartedTo, err = parsePeriod(query, "startedTime"); err != nil {
		return f, err
	}
	if f.FinishedFrom, f.FinishedTo, err = parsePeriod(query, "finishedTime"); err != nil {
		return f, err
	}
	limit, err := number(query, "limit", math.MaxInt32)
	if err == nil && limit <= 0 {
		err = errors.New("limit must be greater than 0")
	}
	f.Limit = int(min(limit, math.MaxInt32))
	return f, err
}

func parseStates(texts []string) ([]model.AppState, error) {
	var states []model.AppState
	for _, text := range texts {
		state, ok := oneOf(text, appStates)
		if !ok {
			return nil, invalid("application-state", text, appStates)
		}
		if !slices.Contains(states, state) {
			states = append(states, state)
		}
	}
	return states, nil
}

func parsePeriod(query url.Values, name string) (from, to time.Time, err error) {
	begin, errBegin := number(query, name+"Begin", 0)
	end, errEnd := number(query, name+"End", math.MaxInt64)
	switch err := errors.Join(errBegin, errEnd); {
	case err != nil:
		return from, to, err
	case begin < 0 || end < 0:
		return from, to, fmt.Errorf("%[1]sBegin and %[1]sEnd are epoch milliseconds, and cannot be negative", name)
	case begin > end:
		return from, to, fmt.Errorf("%[1]sEnd must not be before %[1]sBegin", name)
	}
	return time.UnixMilli(begin), time.UnixMilli(end), nil
}

func number(query url.Values, name string, unset int64) (int64, error) {
	text := query.Get(name)
	if text == "" {
		return unset, nil
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s must be a whole number, not %q", name, text)
	}
	return value, nil
}

// field is a part of an application's report that a caller may do without.
type field string

const (
	fieldAsks     field = "resourceRequests"
	fieldTimeouts field = "timeouts"
	fieldLabel    field = "appNodeLabelExpression"
	fieldAMLabel  field = "amNodeLabelExpression"
)

var optionalFields = []field{fieldAsks, fieldTimeouts, fieldLabel, fieldAMLabel, "resourceInfo"}

func parseDeselects(query url.Values) (map[field]bool, error) {
	unwanted := map[field]bool{}
	for _, text := range listed(query, "deSelects") {
		f, ok := oneOf(text, optionalFields)
		if !ok {
			return nil, invalid("deSelects string", text, optionalFields)
		}
		unwanted[f] = true
	}
	return unwanted, nil
}

func invalid[T ~string](what, text string, choices []T) error {
	return refusal.BadRequest.Errorf("Invalid %s %s specified. It should be one of %s", what, text, javaList(choices))
}

func missing(member string) error { return fmt.Errorf("the body has no %s", member) }
