package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/fairisle/fairisle/internal/cli/devcluster"
	"github.com/fairisle/fairisle/internal/text/display"
)

// maxDevNodes keeps a slip of the finger from using up the machine's ports.
const maxDevNodes = 100

func devCommand() *cobra.Command {
	var nodes int
	var dir string
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run a whole cluster on this machine",
		Long: `Run a ResourceManager and its nodes in the foreground, on free loopback ports.

The configuration is written to DIR/conf, where your edits are kept. While a
cluster runs in the default directory, the other commands find it by themselves.`,
		Example: "  fairisle dev\n  fairisle dev --nodes 4 --dir ./cluster",
		Args: cobra.MatchAll(takes(), func(*cobra.Command, []string) error {
			if nodes < 1 || nodes > maxDevNodes {
				return fmt.Errorf("--nodes must be from 1 to %d", maxDevNodes)
			}
			return nil
		}),
	}
	cmd.Flags().IntVar(&nodes, "nodes", 2, "start `N` nodes")
	cmd.Flags().StringVar(&dir, "dir", "", "keep everything in `DIR` (default ~/.cache/fairisle/dev)")
	cobra.CheckErr(cmd.MarkFlagDirname("dir"))
	logger := logFlag(cmd, hclog.Warn)
	cmd.RunE = func(*cobra.Command, []string) error {
		ctx, stop := stopWithTerminal(cmd.Context())
		defer stop()
		cluster, err := devcluster.Start(ctx, dir, nodes, logger(""))
		switch {
		case err != nil && errors.Is(ctx.Err(), context.Canceled):
			return nil
		case err != nil:
			return err
		}
		printDevCluster(cmd, cluster)
		<-ctx.Done()
		return cluster.Close()
	}
	return cmd
}

func printDevCluster(cmd *cobra.Command, cluster *devcluster.Cluster) {
	conf := cluster.ConfDir
	if strings.ContainsAny(conf, " \t\n'\"\\$`&|;<>()*?[]{}#~!") {
		conf = "'" + strings.ReplaceAll(conf, "'", `'\''`) + "'"
	}
	fmt.Fprintf(cmd.OutOrStdout(), `Fairisle is ready: %s of %s. Ctrl-C stops it.

  Web UI    http://%s/cluster
  REST API  http://%[3]s/ws/v1/cluster
  Queues    %[4]s/fair-scheduler.xml

In another terminal, with fairisle or with Hadoop's and Spark's own clients:

  export HADOOP_CONF_DIR=%[4]s
  fairisle run -n 3 -- sh -c 'echo hello from copy $FAIRISLE_INDEX'
  fairisle top

`, display.Count(len(cluster.Nodes), "node", "nodes"), display.Size(cluster.Nodes[0].Capacity), cluster.WebAddress, conf)
}
