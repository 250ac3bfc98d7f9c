package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/internal/text/display"
	"github.com/fairisle/fairisle/internal/yarnid"
)

func gangCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "gang",
		Short:   "Change an application's gang",
		Example: "  fairisle gang withdraw application_1700000000000_0001 exec",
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
		Use:               "withdraw APP GROUP",
		Short:             "Give up members of a gang, starting with those that are not yet placed",
		Example:           "  fairisle gang withdraw application_1700000000000_0001 exec --count 2",
		ValidArgsFunction: completeEach(activeApps),
		Args: cobra.MatchAll(func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("count") && count < 1 {
				return errors.New("--count must be at least 1; leave it out to withdraw the whole group")
			}
			return nil
		}, takesApp(&id, "GROUP")),
	}
	cmd.Flags().IntVar(&count, "count", 0, "withdraw `N` members (default the whole group)")
	asJSON := jsonFlag(cmd)
	return withClient(cmd, func(client *rmclient.Client, args []string) error {
		result, err := client.Withdraw(cmd.Context(), id, args[1], count)
		if err != nil {
			return aboutApp(id, err)
		}
		if *asJSON {
			return printJSON(cmd, result)
		}
		return say(cmd, "Withdrew %s of %s", display.Count(result.Withdrawn, "member", "members"), args[1])
	})
}
