package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fairisle/fairisle/internal/display"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/internal/rmclient"
)

func nodesCommand() *cobra.Command {
	return listing(&cobra.Command{Use: "nodes", Short: "List nodes and what they run"}, (*rmclient.Client).Nodes, nodesTable)
}

func nodesTable(nodes []rmclient.Node) display.Table {
	table := display.Table{{"ID", "STATE", "RACK", "LABEL", "CONTAINERS", "USED", "CAPACITY", "HEALTH"}}
	for _, node := range nodes {
		table.Add(node.ID, node.State, node.Rack, strings.Join(node.Labels, ","), fmt.Sprint(node.Containers),
			display.Size(node.Used), display.Size(node.Capacity), node.Health)
	}
	return table
}

func queuesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "queues",
		Short: "List queues with their usage and shares",
		Long:  "List queues with their usage and shares. From SHARE on the table shows memory; --json has every resource.",
	}
	return listing(cmd, (*rmclient.Client).Queues, queuesTable)
}

func queuesTable(queues []rmclient.Queue) display.Table {
	table := display.Table{{"QUEUE", "POLICY", "ACTIVE", "PENDING", "USED", "SHARE", "DEMAND", "RESERVED", "MIN", "MAX"}}
	for _, q := range queues {
		row := []string{q.Name, q.Policy, fmt.Sprint(q.ActiveApps), fmt.Sprint(q.PendingApps), display.Size(q.Used)}
		for _, amount := range []restapi.Resources{q.Share, q.Demand, q.Reserved, q.Min, q.Max} {
			row = append(row, display.Memory(amount[restapi.Memory]))
		}
		table.Add(row...)
	}
	return table
}

func reservationsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "reservations", Short: "List the node space that is spoken for but runs nothing"}
	return listing(cmd, func(client *rmclient.Client, ctx context.Context) ([]restapi.Reservation, error) {
		ledger, err := client.Ledger(ctx)
		return ledger.Reservations, err
	}, reservationsTable)
}

func reservationsTable(reservations []restapi.Reservation) display.Table {
	table := display.Table{{"ID", "KIND", "NODE", "SIZE", "TOP-UP", "HELD", "EXPIRES", "VICTIMS", "CLAIMS"}}
	for _, r := range reservations {
		states := map[string]int{}
		for _, victim := range r.Victims {
			states[victim.State]++
		}
		var victims, claims []string
		for _, state := range slices.Sorted(maps.Keys(states)) {
			victims = append(victims, fmt.Sprintf("%d %s", states[state], state))
		}
		for _, claim := range r.Claims {
			claims = append(claims, fmt.Sprintf("%d x %s for %s", claim.Count, display.Memory(claim.Size[restapi.Memory]), claim.Application))
		}
		table.Add(fmt.Sprint(r.ID), r.Kind, r.Node, display.Size(r.Size), display.Size(r.TopUp), display.Size(r.Held),
			display.Duration(time.Until(time.UnixMilli(r.Deadline))), strings.Join(victims, ", "), strings.Join(claims, ", "))
	}
	return table
}

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Have the scheduler check its books",
		Long:  "Have the scheduler recompute its books from first principles. Exits with 1 if an invariant is violated.",
		Args:  takes(),
	}
	asJSON := jsonFlag(cmd)
	return withClient(cmd, func(client *rmclient.Client, _ []string) error {
		audit, err := client.Audit(cmd.Context())
		switch {
		case err != nil:
			return err
		case *asJSON:
			err = printJSON(cmd, audit)
		case audit.OK:
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "Audit passed: no violations.")
		default:
			fmt.Fprintf(cmd.OutOrStdout(), "Audit failed: %s.\n", display.Count(len(audit.Violations), "violation", "violations"))
			for _, violation := range audit.Violations {
				fmt.Fprintln(cmd.OutOrStdout(), " ", display.Line(violation))
			}
			tell(cmd, "this is a fault in Fairisle; please report it with the output of `fairisle reservations --json`")
		}
		if err == nil && !audit.OK {
			return errReported
		}
		return err
	})
}
