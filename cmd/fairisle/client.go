package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/fairisle/fairisle/internal/devcluster"
	"github.com/fairisle/fairisle/internal/display"
	"github.com/fairisle/fairisle/internal/rmclient"
	"github.com/fairisle/fairisle/internal/siteconf"
)

// confFlag adds --conf. fallback says what applies without it and $HADOOP_CONF_DIR.
func confFlag(cmd *cobra.Command, fallback string) *string {
	dir := cmd.Flags().String("conf", "", "Hadoop configuration `DIR` (default $HADOOP_CONF_DIR, then "+fallback+")")
	cobra.CheckErr(cmd.MarkFlagDirname("conf"))
	return dir
}

// withClient completes a command that talks to a ResourceManager.
func withClient(cmd *cobra.Command, run func(*rmclient.Client, []string) error) *cobra.Command {
	dir := confFlag(cmd, "that of a running 'fairisle dev'")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *dir == "" && os.Getenv("HADOOP_CONF_DIR") == "" {
			*dir = devcluster.RunningConf()
		}
		conf, err := siteconf.Load(*dir)
		if err != nil {
			return err
		}
		client, err := rmclient.New(conf)
		if err != nil {
			return err
		}
		defer client.Close()
		return run(client, args)
	}
	return cmd
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func printJSON[T any](cmd *cobra.Command, value T) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// listing completes a command that prints a list: as a table, or as JSON under
// the command's name.
func listing[T any](cmd *cobra.Command, fetch func(*rmclient.Client, context.Context) ([]T, error), table func([]T) display.Table) *cobra.Command {
	asJSON := jsonFlag(cmd)
	cmd.Args = takes()
	return withClient(cmd, func(client *rmclient.Client, _ []string) error {
		items, err := fetch(client, cmd.Context())
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, map[string][]T{cmd.Name(): items})
		case len(items) == 0:
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "No %s.\n", cmd.Name())
			return err
		}
		return table(items).Write(cmd.OutOrStdout())
	})
}
