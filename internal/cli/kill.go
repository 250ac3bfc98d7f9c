package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/internal/yarnid"
)

func killCommand() *cobra.Command {
	var ids []yarnid.App
	cmd := &cobra.Command{
		Use:   "kill APP...",
		Short: "Kill applications",
		Example: `  fairisle kill application_1700000000000_0001
  fairisle kill --reason "reads the wrong table" application_1700000000000_000{2,3}`,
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
		ValidArgsFunction: candidates(activeApps).complete,
	}
	reason := cmd.Flags().String("reason", "", "`TEXT` for the application's diagnostics")
	return withClient(cmd, func(client *rmclient.Client, _ []string) error {
		return forEach(cmd, ids, func(id yarnid.App) error { return aboutApp(id, kill(cmd, client, id, *reason)) })
	})
}

// forEach reports each failure and goes on.
func forEach[T any](cmd *cobra.Command, items []T, do func(T) error) (result error) {
	for _, item := range items {
		if err := do(item); err != nil {
			printNotice(cmd, err.Error())
			result = errReported
		}
	}
	return result
}

func kill(cmd *cobra.Command, client *rmclient.Client, id yarnid.App, reason string) error {
	app, err := client.App(cmd.Context(), id)
	switch {
	case err != nil:
		return err
	case app.Ended():
		return say(cmd, "%s had already ended as %s", id, app.Outcome())
	}
	if err := client.Kill(cmd.Context(), id, reason); err != nil {
		return err
	}
	return say(cmd, "Killed %s", id)
}

func moveCommand() *cobra.Command {
	var id yarnid.App
	cmd := &cobra.Command{
		Use:   "move APP QUEUE",
		Short: "Move an application to another queue",
		Long: `Move an application, with its running containers, to a leaf queue that exists.
It is refused if that would take the queue past one of its limits.`,
		Example:           "  fairisle move application_1700000000000_0001 urgent",
		Args:              takesApp(&id, "QUEUE"),
		ValidArgsFunction: completeEach(activeApps, leafQueues),
	}
	return withClient(cmd, func(client *rmclient.Client, args []string) error {
		return aboutApp(id, move(cmd, client, id, args[1]))
	})
}

func move(cmd *cobra.Command, client *rmclient.Client, id yarnid.App, queue string) error {
	app, err := client.App(cmd.Context(), id)
	if err != nil {
		return err
	}
	queues, err := findQueue(cmd.Context(), client, queue)
	switch {
	case err != nil:
		return err
	case app.Ended():
		return fmt.Errorf("%s has ended as %s, and stays in %s", id, app.Outcome(), app.Queue)
	case !queues[0].Leaf:
		return notALeaf(queues)
	case app.Queue == queues[0].Name:
		return say(cmd, "%s is already in %s", id, app.Queue)
	}
	if err := client.Move(cmd.Context(), id, queues[0].Name); err != nil {
		return err
	}
	return say(cmd, "Moved %s from %s to %s", id, app.Queue, queues[0].Name)
}
