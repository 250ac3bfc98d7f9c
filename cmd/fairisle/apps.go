package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fairisle/fairisle/internal/display"
	"github.com/fairisle/fairisle/internal/rmclient"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
)

// maxName keeps one long name, such as a query's text, from stretching the table.
const maxName = 40

func appsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "apps", Short: "List applications, oldest first", Example: "  fairisle apps --active"}
	active := cmd.Flags().Bool("active", false, "leave out those that have ended")
	fetch := func(client *rmclient.Client, ctx context.Context) ([]rmclient.App, error) {
		return client.Apps(ctx, rmclient.Filter{Active: *active})
	}
	return listing(cmd, fetch, appsTable)
}

func appsTable(apps []rmclient.App) display.Table {
	table := display.Table{{"ID", "NAME", "USER", "QUEUE", "STATE", "PROGRESS", "CONTAINERS", "USED", "TIME"}}
	for _, app := range apps {
		end := time.Now()
		if app.Finished > 0 {
			end = time.UnixMilli(app.Finished)
		}
		table.Add(app.ID, shortened(app.Name, maxName), app.User, app.Queue, app.Outcome(), fmt.Sprintf("%.0f%%", app.Progress*100),
			fmt.Sprint(app.Containers), display.Size(app.Used), display.Duration(end.Sub(time.UnixMilli(app.Started))))
	}
	return table
}

func shortened(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-3]) + "..."
	}
	return text
}

func killCommand() *cobra.Command {
	var ids []yarnid.App
	cmd := &cobra.Command{
		Use:     "kill APP...",
		Short:   "Kill applications",
		Example: "  fairisle kill application_1700000000000_0001",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("APP is missing; `fairisle apps` lists the applications")
			}
			for _, arg := range args {
				id, err := yarnid.ParseApp(arg)
				if err != nil {
					return err
				}
				ids = append(ids, id)
			}
			return nil
		},
	}
	return withClient(cmd, func(client *rmclient.Client, _ []string) (result error) {
		for _, id := range ids {
			if err := kill(cmd, client, id); err != nil {
				tell(cmd, err.Error())
				result = errReported
			}
		}
		return result
	})
}

func kill(cmd *cobra.Command, client *rmclient.Client, id yarnid.App) error {
	app, err := client.App(cmd.Context(), id)
	switch {
	case errors.Is(err, yarn.ApplicationNotFound):
		return fmt.Errorf("there is no %s; `fairisle apps` lists the applications", id)
	case err != nil:
		return err
	case app.Ended():
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s had already ended as %s\n", id, app.Outcome())
		return err
	}
	if err := client.Kill(cmd.Context(), id, ""); err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), "Killed", id)
	return err
}

func gangCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gang",
		Short: "Change an application's gang",
		Args: func(_ *cobra.Command, args []string) error {
			return fmt.Errorf("expected `fairisle gang withdraw`, not `%s`", strings.Join(append([]string{"fairisle gang"}, args...), " "))
		},
		// cobra checks the arguments only of a command that can run.
		Run: func(*cobra.Command, []string) {},
	}
	cmd.AddCommand(withdrawCommand())
	return cmd
}

func withdrawCommand() *cobra.Command {
	var id yarnid.App
	var count int
	cmd := &cobra.Command{
		Use:     "withdraw APP GROUP",
		Short:   "Give up members of a gang, those without a place first",
		Example: "  fairisle gang withdraw application_1700000000000_0001 exec --count 2",
		Args: cobra.MatchAll(takes("APP", "GROUP"), func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("count") && count < 1 {
				return errors.New("--count must be at least 1; leave it out to withdraw the whole group")
			}
			id, err = yarnid.ParseApp(args[0])
			return err
		}),
	}
	cmd.Flags().IntVar(&count, "count", 0, "withdraw `N` members (default the whole group)")
	asJSON := jsonFlag(cmd)
	return withClient(cmd, func(client *rmclient.Client, args []string) error {
		result, err := client.Withdraw(cmd.Context(), id, args[1], count)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, result)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Withdrew %s of %s\n", display.Count(result.Withdrawn, "member", "members"), display.Line(args[1]))
		return err
	})
}
