package cli

import (
	"encoding/json"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fairisle/fairisle/internal/cli/devcluster"
	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/internal/text/display"
)

// confFlag adds --conf. fallback says what applies without it and $HADOOP_CONF_DIR.
func confFlag(cmd *cobra.Command, fallback string) *string {
	dir := cmd.Flags().String("conf", "", "Hadoop configuration `DIR` (default $HADOOP_CONF_DIR, then "+fallback+")")
	cobra.CheckErr(cmd.MarkFlagDirname("conf"))
	return dir
}

// withClient completes a command that talks to a ResourceManager.
func withClient(cmd *cobra.Command, run func(*rmclient.Client, []string) error) *cobra.Command {
	confFlag(cmd, "that of a running 'fairisle dev'")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		client, err := connect(cmd)
		if err != nil {
			return err
		}
		defer client.Close()
		return run(client, args)
	}
	return cmd
}

// connect returns a client of the cluster that the command's --conf names.
func connect(cmd *cobra.Command) (*rmclient.Client, error) {
	dir := cmd.Flag("conf").Value.String()
	if dir == "" && os.Getenv("HADOOP_CONF_DIR") == "" {
		dir = devcluster.RunningConf()
	}
	conf, err := siteconf.Load(dir)
	if err != nil {
		return nil, err
	}
	return rmclient.New(conf)
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func printJSON[T any](cmd *cobra.Command, value T) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(cmd.OutOrStdout(), display.JSON(text.String()))
	return err
}
