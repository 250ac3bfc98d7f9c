// Demo shows one queue taking its share back from another, on a local cluster
// and with the commands that a user would type. It fails if what it says does
// not happen.
//
//	go run ./internal/cli/demo PATH-TO-FAIRISLE
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/internal/text/display"
)

// patience is reached only by a hang, or on a very busy machine.
const patience = 3 * time.Minute

// work adds up a thousand numbers, and then stays busy until the demo has looked.
const work = `#!/bin/sh
n=0 sum=0
while [ $n -lt 1000 ]; do n=$((n + 1)) sum=$((sum + n)); done
until [ -e "$(dirname "$0")/finish" ]; do sleep 0.2; done
echo "the sum is $sum"
`

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: demo PATH-TO-FAIRISLE")
		os.Exit(2)
	}
	if err := perform(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "The demo failed:", err)
		os.Exit(1)
	}
}

func perform(binary string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	t, err := newTerminal(ctx, binary)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.close()) }()

	s := &story{terminal: t}
	for i, scene := range []struct {
		title string
		play  func() error
	}{
		{"Start a cluster on this machine.", s.startCluster},
		{"A job in the queue batch fills it.", s.fill},
		{"A job arrives in the queue reports, which is owed half.", s.arrive},
		{"After the grace period the warned containers are killed, and no others.", s.takeBack},
		{"Both jobs finish. The preempted copies have run again.", s.finish},
		{"No reservation is left, and the accounting adds up.", s.audit},
	} {
		fmt.Printf("\n== %d. %s\n", i+1, scene.title)
		if err := scene.play(); err != nil {
			return err
		}
	}
	return nil
}

type story struct {
	*terminal
	batch, reports *command
}

func (s *story) startCluster() error {
	if err := os.WriteFile(filepath.Join(s.dir, "work.sh"), []byte(work), 0o755); err != nil {
		return err
	}
	if err := s.background("dev", "--dir", ".").await("Fairisle is ready", 1); err != nil {
		return err
	}
	return s.show("nodes")
}

func (s *story) fill() error {
	s.batch = s.background("run", "--queue", "batch", "-n", "8", "--memory", "2g", "--", "./work.sh")
	if err := s.batch.await("started on", 8); err != nil {
		return err
	}
	return s.showUsage(map[string]int64{"root.batch": 16 << 10})
}

func (s *story) arrive() error {
	s.reports = s.background("run", "--queue", "reports", "-n", "2", "--memory", "4g", "--", "./work.sh")
	var reserved, released int64
	err := rmclient.Poll(s.ctx, func() (bool, error) {
		ledger, err := query[restapi.Ledger](s.terminal, "reservations")
		reserved, released = 0, 0
		for _, r := range slices.DeleteFunc(ledger.Reservations, func(r restapi.Reservation) bool { return r.Kind != "preemption" }) {
			reserved += r.Size[restapi.Memory]
			for _, victim := range r.Victims {
				released += victim.Size[restapi.Memory]
			}
		}
		return reserved >= 8<<10, err
	})
	if err != nil {
		return fmt.Errorf("waiting for preemption to begin: %w", err)
	}
	if err := s.show("reservations"); err != nil {
		return err
	}
	return claim(reserved == 8<<10 && released == reserved, "Exactly %s is reserved, and the containers warned for it come to %s.",
		display.Memory(reserved), display.Memory(released))
}

func (s *story) takeBack() error {
	if err := s.reports.await("started on", 2); err != nil {
		return err
	}
	if err := s.batch.await("was preempted", 4); err != nil {
		return err
	}
	fmt.Println(s.batch.lines("was preempted")[0])
	return s.showUsage(map[string]int64{"root.batch": 8 << 10, "root.reports": 8 << 10})
}

func (s *story) finish() error {
	if err := errors.Join(os.WriteFile(filepath.Join(s.dir, "finish"), nil, 0o644), s.reports.wait(), s.batch.wait()); err != nil {
		return err
	}
	if err := s.show("apps"); err != nil {
		return err
	}
	const answer = "the sum is 500500"
	batch, reports, preempted := len(s.batch.lines(answer)), len(s.reports.lines(answer)), len(s.batch.lines("was preempted"))
	return claim(batch == 8 && reports == 2 && preempted == 4,
		"%d copies in batch and %d in reports printed %q; %d were preempted on the way.", batch, reports, answer, preempted)
}

func (s *story) audit() error {
	ledger, err := query[restapi.Ledger](s.terminal, "reservations")
	if err == nil && len(ledger.Reservations) > 0 {
		err = fmt.Errorf("reservations are left: %+v", ledger.Reservations)
	}
	return errors.Join(err, s.show("reservations"), s.show("audit"))
}

// showUsage prints the queues, and checks how many MB each uses.
func (s *story) showUsage(want map[string]int64) error {
	if err := s.show("queues"); err != nil {
		return err
	}
	reply, err := query[struct{ Queues []restapi.Queue }](s.terminal, "queues")
	if err != nil {
		return err
	}
	right := true
	var parts []string
	for _, queue := range reply.Queues {
		if mb, ok := want[queue.Name]; ok {
			right = right && queue.Used[restapi.Memory] == mb
			parts = append(parts, queue.Name+" has "+display.Memory(queue.Used[restapi.Memory]))
		}
	}
	return claim(right && len(parts) == len(want), "%s.", strings.Join(parts, " and "))
}

// claim prints what was seen, and fails unless that was to be expected.
func claim(expected bool, format string, args ...any) error {
	if !expected {
		return fmt.Errorf("this should not be so: "+format, args...)
	}
	fmt.Printf("\n-> "+format+"\n", args...)
	return nil
}
