package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched/gangtag"
	"github.com/fairisle/fairisle/fairsched/resource"
)

// failure unwinds a play to the place that reports it.
type failure struct {
	message string
	// refusal is true where the scheduler turned an event down.
	refusal bool
}

func failf(format string, args ...any) {
	panic(failure{message: fmt.Sprintf(format, args...)})
}

// accepted fails the play if the scheduler refused an event.
func accepted(err error) {
	if err != nil {
		panic(failure{message: err.Error(), refusal: true})
	}
}

// caught runs do and returns its failure, if any.
func caught(do func()) (result *failure) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			result = &r
		default:
			panic(r)
		}
	}()
	do()
	return nil
}

func parsed[T any](value T, err error) T {
	if err != nil {
		failf("%v", err)
	}
	return value
}

func count(text string) int              { return parsed(strconv.Atoi(text)) }
func duration(text string) time.Duration { return parsed(time.ParseDuration(text)) }

// options reads NAME=VALUE words, and refuses names that are not allowed.
func options(words []string, allowed ...string) map[string]string {
	found := map[string]string{}
	for _, word := range words {
		name, value, _ := strings.Cut(word, "=")
		if !slices.Contains(allowed, name) {
			failf("%q is not one of %s", name, strings.Join(allowed, ", "))
		}
		found[name] = value
	}
	return found
}

// units reads a number of containers and their size, such as 3x2g.
func (w *world) units(text string) (int, resource.Vector) {
	group := parsed(gangtag.Parse([]string{"gang:units=" + text}, w.settings.Types)).Groups[0]
	return group.Count, group.Size
}

// size reads a size, which has the given vcores unless it names its own.
func (w *world) size(text string, vcores int64) resource.Vector {
	_, size := w.units("1x" + text)
	if !strings.Contains(text, "vcore") {
		size[resource.VCores] = vcores
	}
	return size
}
