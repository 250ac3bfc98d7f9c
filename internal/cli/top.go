package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/internal/text/display"
)

const (
	leastInterval = 100 * time.Millisecond
	// topRows bounds the tables where there is no screen to fill.
	topRows = 50
)

// topView is what top has been asked to show.
type topView struct {
	filter   rmclient.Filter
	interval time.Duration
	client   *rmclient.Client
}

func topCommand() *cobra.Command {
	var view topView
	var count int
	cmd := &cobra.Command{
		Use:   "top",
		Short: "Watch the cluster, its busy queues and its applications",
		Long: `Watch the cluster, its busy queues and its applications, and what each of those
waits for. Press q to quit. If the output is not a terminal, one view is printed.`,
		Example: `  fairisle top
  fairisle top --queue analytics
  fairisle top --count 60 --interval 1m >> cluster.log`,
		Args: cobra.MatchAll(takes(), func(cmd *cobra.Command, _ []string) error {
			switch {
			case view.interval < leastInterval:
				return fmt.Errorf("--interval must be at least %s", leastInterval)
			case cmd.Flags().Changed("count") && count < 1:
				return errors.New("--count must be at least 1")
			}
			return nil
		}),
	}
	cmd.Flags().DurationVar(&view.interval, "interval", 2*time.Second, "refresh after this `TIME`")
	cmd.Flags().IntVarP(&count, "count", "n", 0, "print `N` views one below the other, and exit")
	whoseFlags(cmd, &view.filter)
	asJSON := jsonFlag(cmd)
	return withClient(cmd, func(client *rmclient.Client, _ []string) error {
		view.client = client
		noteUnknownQueues(cmd, client, view.filter.Queues)
		view.filter.Queues = withFullNames(cmd.Context(), client, view.filter.Queues)
		if screen := display.ScreenOf(cmd.OutOrStdout()); screen.Height > 0 && count == 0 && !*asJSON && os.Getenv("TERM") != "dumb" {
			return view.watch(cmd.Context(), cmd.OutOrStdout())
		}
		return view.print(cmd, max(count, 1), *asJSON)
	})
}

func (v *topView) print(cmd *cobra.Command, count int, asJSON bool) error {
	for {
		overview, err := v.client.Overview(cmd.Context(), v.filter, topRows)
		if err == nil {
			err = answer(cmd, overview, func(screen *display.Screen, o rmclient.Overview) { v.show(screen, o, topRows, topRows) })
		}
		if count--; err != nil || count == 0 {
			return err
		}
		if !asJSON {
			fmt.Fprintln(cmd.OutOrStdout())
		}
		select {
		case <-cmd.Context().Done():
			return nil
		case <-time.After(v.interval):
		}
	}
}

// watch fills the terminal until it is told to stop. After the first view it bears
// with a ResourceManager that is away, and shows the last one with the cause.
func (v *topView) watch(ctx context.Context, out io.Writer) error {
	ctx, quit := stopWithTerminal(ctx)
	defer quit()
	overview, err := v.client.Overview(ctx, v.filter, topRows)
	if err != nil {
		return err
	}
	defer takeOverTerminal(out, quit)()
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	for {
		screen := display.ScreenOf(out)
		if err != nil {
			screen.Say(display.Bad, "Not up to date: %s", strings.ReplaceAll(err.Error(), "\n", ". "))
		}
		v.show(screen, overview, max(screen.Height/3, 2), 0)
		if err := screen.Redraw(); err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-resized:
			continue
		case <-time.After(v.interval):
		}
		var fresh rmclient.Overview
		if fresh, err = v.client.Overview(ctx, v.filter, screen.Height); err == nil {
			overview = fresh
		}
	}
}

// takeOverTerminal switches to the terminal's other screen, and calls quit on q or
// Ctrl-C. It returns what puts things back.
func takeOverTerminal(out io.Writer, quit func()) (restore func()) {
	fmt.Fprint(out, "\x1b[?1049h\x1b[?25l")
	// Without keys, as when the input is not a terminal, signals still end it.
	cooked, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err == nil {
		go func() {
			defer quit()
			for key := []byte{0}; !strings.ContainsRune("qQ\x03\x04", rune(key[0])); {
				if _, err := os.Stdin.Read(key); err != nil {
					return
				}
			}
		}()
	}
	return func() {
		if cooked != nil {
			_ = term.Restore(int(os.Stdin.Fd()), cooked) // The terminal may have gone.
		}
		fmt.Fprint(out, "\x1b[?25h\x1b[?1049l")
	}
}

// show lists at most so many queues and applications; with apps 0, what fits.
func (v *topView) show(screen *display.Screen, o rmclient.Overview, queues, apps int) {
	showTotals(screen, o)
	screen.Gap()
	busy := only(o.Queues, func(q restapi.Queue) bool {
		return q.Name == "root" || q.ActiveApps+q.PendingApps+q.Containers > 0 && v.concerns(q.Name)
	})
	showFirst(screen, busy, queues, queueTree(restapi.Memory))
	screen.Gap()
	if len(o.Apps) == 0 {
		which := "application"
		if len(v.filter.Queues)+len(v.filter.Users) > 0 {
			which = "matching application"
		}
		screen.Say(display.Plain, "No %s is running or waiting.", which)
		return
	}
	if apps == 0 {
		apps = max(screen.Height-screen.Lines()-1, 2)
	}
	showFirst(screen, o.Apps, apps, columns(func(_ *display.Screen, app rmclient.ActiveApp) []string {
		return []string{
			app.ID, app.State, app.WaitsFor, display.Amount(app.Used, restapi.Memory), fmt.Sprint(app.Containers), lasted(app.Started, o.Time),
			app.Queue, app.User, shortened(app.Name, maxName),
		}
	}, "APPLICATION", "STATE", "WAITS FOR", "USED", "CONTAINERS", "TIME", "QUEUE", "USER", "NAME"))
}

// concerns reports whether a queue is on the way to, or below, one that was asked for.
func (v *topView) concerns(queue string) bool {
	return len(v.filter.Queues) == 0 || slices.ContainsFunc(v.filter.Queues, func(name string) bool {
		return rmclient.Below(queue, name) || rmclient.Below(name, queue)
	})
}

// showFirst takes at most so many lines below the heading.
func showFirst[T any](screen *display.Screen, items []T, lines int, table tabulator[T]) {
	if len(items) <= lines {
		table.show(screen, items)
		return
	}
	table.show(screen, items[:lines-1])
	screen.Say(display.Faint, "... and %d more", len(items)-lines+1)
}

func showTotals(screen *display.Screen, o rmclient.Overview) {
	c := o.Cluster
	nodes := display.Count(c.ActiveNodes, "node", "nodes")
	for i, n := range []int{c.UnhealthyNodes, c.DecommissioningNodes, c.LostNodes} {
		if n > 0 {
			nodes += fmt.Sprintf(", %d %s", n, []string{"unhealthy", "draining", "lost"}[i])
		}
	}
	screen.Say(display.Strong, "%s  %s; %s running, %d waiting", time.UnixMilli(o.Time).Format(time.DateTime), nodes,
		display.Count(c.AppsRunning, "application", "applications"), c.AppsPending)
	screen.Field("Memory", fmt.Sprintf("%s  %s of %s, %s reserved",
		screen.Bar(c.AllocatedMB, c.TotalMB), display.Memory(c.AllocatedMB), display.Memory(c.TotalMB), display.Memory(c.ReservedMB)))
	screen.Field("Vcores", fmt.Sprintf("%s  %d of %d", screen.Bar(c.AllocatedVirtualCores, c.TotalVirtualCores), c.AllocatedVirtualCores, c.TotalVirtualCores))
	asked := "none asked for"
	if c.ContainersPending > 0 {
		asked = fmt.Sprintf("%d more asked for (%s)", c.ContainersPending, display.Memory(c.PendingMB))
	}
	screen.Field("Containers", fmt.Sprintf("%d running, %s", c.ContainersAllocated, asked))
}
