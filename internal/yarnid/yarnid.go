// Package yarnid holds the identifiers of applications, attempts and
// containers, with the text forms that Hadoop prints and parses. The types are
// comparable, so they serve as map keys.
package yarnid

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// App identifies an application.
type App struct {
	// Cluster is the start time, in epoch milliseconds, of the ResourceManager
	// that issued the identifier.
	Cluster int64
	Seq     int32
}

// Attempt identifies one run of an application's AM. Numbers start at 1.
type Attempt struct {
	App    App
	Number int32
}

// Container identifies a container. The top 24 bits of ID are the
// ResourceManager's epoch and the rest count from 1 within the attempt.
type Container struct {
	Attempt Attempt
	ID      int64
}

// EpochShift is the position of the epoch in a container's ID.
const EpochShift = 40

func (a App) String() string {
	return fmt.Sprintf("application_%d_%04d", a.Cluster, a.Seq)
}

func (a Attempt) String() string {
	return fmt.Sprintf("appattempt_%d_%04d_%06d", a.App.Cluster, a.App.Seq, a.Number)
}

func (c Container) String() string {
	epoch := ""
	if e := c.ID >> EpochShift; e > 0 {
		epoch = fmt.Sprintf("e%02d_", e)
	}
	app := c.Attempt.App
	return fmt.Sprintf("container_%s%d_%04d_%02d_%06d", epoch, app.Cluster, app.Seq, c.Attempt.Number, c.Number())
}

// Number is the ID without its epoch.
func (c Container) Number() int64 { return c.ID & (1<<EpochShift - 1) }

// Compare orders applications from oldest to newest.
func (a App) Compare(b App) int {
	return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Seq, b.Seq))
}

// Compare orders attempts by application, then by number.
func (a Attempt) Compare(b Attempt) int {
	return cmp.Or(a.App.Compare(b.App), cmp.Compare(a.Number, b.Number))
}

// Compare orders containers by attempt, then in the order they were granted.
func (c Container) Compare(d Container) int {
	return cmp.Or(c.Attempt.Compare(d.Attempt), cmp.Compare(c.ID, d.ID))
}

// ParseApp reads the form application_1700000000000_0001.
func ParseApp(text string) (App, error) {
	n, ok := numbers(text, "application_", 63, 31)
	if !ok {
		return App{}, fmt.Errorf("%q is not an application id such as application_1700000000000_0001", text)
	}
	return App{n[0], int32(n[1])}, nil
}

// ParseAttempt reads the form appattempt_1700000000000_0001_000001.
func ParseAttempt(text string) (Attempt, error) {
	n, ok := numbers(text, "appattempt_", 63, 31, 31)
	if !ok {
		return Attempt{}, fmt.Errorf("%q is not an attempt id such as appattempt_1700000000000_0001_000001", text)
	}
	return Attempt{App{n[0], int32(n[1])}, int32(n[2])}, nil
}

// ParseContainer reads the form container_1700000000000_0001_01_000002, with
// or without an epoch such as e03_ before the timestamp.
func ParseContainer(text string) (Container, error) {
	n, ok := numbers(text, "container_e", 63-EpochShift, 63, 31, 31, EpochShift)
	if !ok {
		n, ok = numbers(text, "container_", 63, 31, 31, EpochShift)
		n = append([]int64{0}, n...)
	}
	if !ok {
		return Container{}, fmt.Errorf("%q is not a container id such as container_1700000000000_0001_01_000002", text)
	}
	return Container{Attempt{App{n[1], int32(n[2])}, int32(n[3])}, n[0]<<EpochShift | n[4]}, nil
}

// numbers reads prefix and then one unsigned number of each given bit width,
// separated by underscores.
func numbers(text, prefix string, widths ...int) ([]int64, bool) {
	rest, ok := strings.CutPrefix(text, prefix)
	fields := strings.Split(rest, "_")
	if !ok || len(fields) != len(widths) {
		return nil, false
	}
	values := make([]int64, len(fields))
	for i, field := range fields {
		value, err := strconv.ParseUint(field, 10, widths[i])
		if err != nil {
			return nil, false
		}
		values[i] = int64(value)
	}
	return values, true
}
