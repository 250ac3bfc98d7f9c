package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/internal/text/display"
)

// answer prints a value as JSON if the command has been told to, and otherwise as show does.
func answer[T any](cmd *cobra.Command, value T, show func(*display.Screen, T)) error {
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		return printJSON(cmd, value)
	}
	screen := display.ScreenOf(cmd.OutOrStdout())
	show(screen, value)
	return screen.Flush()
}

// say prints one line of a command's result.
func say(cmd *cobra.Command, format string, args ...any) error {
	screen := display.ScreenOf(cmd.OutOrStdout())
	screen.Say(display.Plain, format, args...)
	return screen.Flush()
}

// tabulator makes a table of a list.
type tabulator[T any] func(*display.Screen, []T) display.Table

// columns is the tabulator that gives each item a row.
func columns[T any](row func(*display.Screen, T) []string, headings ...string) tabulator[T] {
	return func(screen *display.Screen, items []T) display.Table {
		table := display.Table{headings}
		for _, item := range items {
			table.Add(row(screen, item)...)
		}
		return table
	}
}

func (t tabulator[T]) show(screen *display.Screen, items []T) {
	screen.Table(t(screen, items), display.Tones{
		"STATE": stateTone, "CHANGE": stateTone, shareHeading: display.BarTone, guaranteeHeading: display.BarTone,
		"WAITS FOR": func(string) display.Tone { return display.Notice },
	})
}

// list prints items as a table, or as JSON under their name.
func list[T any](cmd *cobra.Command, name string, items []T, table tabulator[T]) error {
	return answer(cmd, map[string][]T{name: items}, func(screen *display.Screen, _ map[string][]T) {
		if len(items) == 0 {
			screen.Say(display.Plain, "No %s.", strings.Replace(name, "apps", "applications", 1))
			return
		}
		table.show(screen, items)
	})
}

// listing completes a command that prints a list of what it is named for.
func listing[T any](cmd *cobra.Command, fetch func(context.Context, *rmclient.Client) ([]T, error), table tabulator[T]) *cobra.Command {
	jsonFlag(cmd)
	return withClient(cmd, func(client *rmclient.Client, _ []string) error {
		items, err := fetch(cmd.Context(), client)
		if err != nil {
			return err
		}
		return list(cmd, cmd.Name(), items, table)
	})
}

func stateTone(state string) display.Tone {
	switch state {
	case "RUNNING", "added":
		return display.Good
	case "ACCEPTED", "DECOMMISSIONING", "DRAINING", "STOPPED", "KILLED", "PREEMPTED", "retiring", "postponed":
		return display.Notice
	case "FAILED", "UNHEALTHY", "LOST", "removed":
		return display.Bad
	}
	return display.Plain
}

// lasted is the time from start to end, or to now if end is 0. Both are epoch milliseconds.
func lasted(start, end int64) string {
	if end <= 0 {
		end = time.Now().UnixMilli()
	}
	return display.Duration(time.Duration(end-start) * time.Millisecond)
}

func ago(millis int64) string { return lasted(millis, 0) + " ago" }

func shortened(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-3]) + "..."
	}
	return text
}
