package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/internal/cli/runjob"
	"github.com/fairisle/fairisle/internal/text/display"
)

// maxCopies keeps a slip of the finger from filling this process's memory.
const maxCopies = 100_000

func runCommand() *cobra.Command {
	job := runjob.Job{MemoryMB: 1024}
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG]...",
		Short: "Run copies of a command on the cluster",
		Long: `Run copies of a command on the cluster, and show their output.

Each copy finds its number, from 0, in $FAIRISLE_INDEX and the total in
$FAIRISLE_COPIES. A copy that is preempted or lost runs again, and one that its node
could not start is tried on another. A copy that ran and failed does not run again.
No files are sent to the nodes. Ctrl-C kills the job. Exits with 0 only if every
copy does.`,
		Example: `  fairisle run -n 3 -- sh -c 'echo "copy $FAIRISLE_INDEX on $(hostname)"'
  fairisle run --queue training --gang -n 4 --memory 2g -- /shared/train.sh`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0 || args[0] == "":
				return errors.New("COMMAND is missing, as in `fairisle run -- hostname`")
			case job.Copies < 1 || job.Copies > maxCopies:
				return fmt.Errorf("-n must be from 1 to %d", maxCopies)
			case job.VCores < 1:
				return errors.New("--vcores must be at least 1")
			case cmd.Flags().Changed("gang-timeout") && !job.Gang:
				return errors.New("--gang-timeout needs --gang")
			case job.GangTimeout < time.Millisecond:
				return errors.New("--gang-timeout must be at least 1ms")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	// Flags after the command's first word are the command's own.
	flags.SetInterspersed(false)
	flags.StringVar(&job.Queue, "queue", "default", "the `QUEUE` to submit to; the placement rules may choose another")
	flags.IntVarP(&job.Copies, "copies", "n", 1, "run `N` copies")
	flags.Var((*memoryValue)(&job.MemoryMB), "memory", "memory of each copy, such as 512m or 2g; a bare number is MB")
	flags.Int32Var(&job.VCores, "vcores", 1, "`N` vcores for each copy")
	flags.StringVar(&job.Name, "name", "", "the application's `NAME` (default the program's)")
	flags.BoolVar(&job.Gang, "gang", false, "start no copy until there is room for all")
	flags.DurationVar(&job.GangTimeout, "gang-timeout", 5*time.Minute, "fail if the gang is still incomplete after this time")

	completeFlag(cmd, "queue", leafQueues)
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)

	return withClient(cmd, func(client *rmclient.Client, args []string) error {
		ctx, stop := stopWithTerminal(cmd.Context())
		defer stop()
		job.Name = cmp.Or(job.Name, filepath.Base(args[0]))
		job.Command = append([]string{programPath(args[0])}, args[1:]...)
		return runjob.Run(ctx, client, job, cmd.OutOrStdout(), cmd.ErrOrStderr())
	})
}

// programPath spells ./script in full, since a copy starts in a directory of its own.
func programPath(program string) string {
	if dir, err := os.Getwd(); err == nil && strings.Contains(program, "/") && !filepath.IsAbs(program) {
		return filepath.Join(dir, program)
	}
	return program
}

// memoryValue is a flag that holds MB.
type memoryValue int64

var memoryPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?) *(?:([mgt])i?b?)?$`)

func (m *memoryValue) Type() string   { return "SIZE" }
func (m *memoryValue) String() string { return display.Memory(int64(*m)) }

func (m *memoryValue) Set(text string) error {
	match := memoryPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return errors.New("expected an amount such as 512m or 2g")
	}
	amount, err := strconv.ParseFloat(match[1], 64)
	amount *= map[string]float64{"": 1, "m": 1, "g": 1 << 10, "t": 1 << 20}[match[2]]
	if err != nil || amount < 1 || amount > resource.MaxAmount {
		return fmt.Errorf("expected from 1 MB to %s", display.Memory(resource.MaxAmount))
	}
	*m = memoryValue(amount)
	return nil
}
