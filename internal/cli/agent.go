package cli

import (
	"context"
	"errors"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	nodeagent "github.com/fairisle/fairisle/node-agent"
)

func agentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "agent",
		Short:   "Run the node agent, in place of a NodeManager",
		Example: "  fairisle agent --conf /etc/hadoop/conf",
	}
	return daemon(cmd, keys.AgentProfilerAddress, func(ctx context.Context, conf *siteconf.Conf, log hclog.Logger) error {
		agent, err := nodeagent.Start(ctx, conf, log)
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return agent.Close()
		case <-agent.Done():
			return errors.Join(agent.Err(), agent.Close())
		}
	})
}
