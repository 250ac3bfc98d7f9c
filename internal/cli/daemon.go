package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/fairisle/fairisle/internal/cli/profiler"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// levelValue is a flag that holds a log level.
type levelValue struct{ hclog.Level }

func (l *levelValue) Type() string { return "LEVEL" }

func (l *levelValue) Set(text string) error {
	if l.Level = hclog.LevelFromString(text); l.Level == hclog.NoLevel {
		return errors.New("expected trace, debug, info, warn or error")
	}
	return nil
}

// formatValue is a flag that holds a log format.
type formatValue string

func (f *formatValue) Type() string   { return "FORMAT" }
func (f *formatValue) String() string { return string(*f) }

func (f *formatValue) Set(text string) error {
	if *f = formatValue(strings.ToLower(text)); *f != "text" && *f != "json" {
		return errors.New("expected text or json")
	}
	return nil
}

// logFlag adds --log-level and --log-format, and returns what makes the logger once flags are read.
func logFlag(cmd *cobra.Command, level hclog.Level) func(name string) hclog.Logger {
	value, format := &levelValue{level}, formatValue("text")
	cmd.Flags().Var(value, "log-level", "trace, debug, info, warn or error")
	cmd.Flags().Var(&format, "log-format", "text or json")
	return func(name string) hclog.Logger {
		return hclog.New(&hclog.LoggerOptions{Name: name, Level: value.Level, JSONFormat: format == "json", Output: cmd.ErrOrStderr()})
	}
}

// daemon completes a command that serves in the foreground until its context ends.
func daemon(cmd *cobra.Command, profilerKey keys.Address, serve func(context.Context, *siteconf.Conf, hclog.Logger) error) *cobra.Command {
	dir, logger := confFlag(cmd, "Hadoop's defaults"), logFlag(cmd, hclog.Info)
	cmd.Args = takes()
	run := func(log hclog.Logger) error {
		conf, err := siteconf.Load(*dir)
		if err != nil {
			return err
		}
		log.Info("starting", "version", version(), "conf", conf.Dir())
		for _, warning := range conf.Warnings() {
			log.Warn(warning)
		}
		stopProfiler, err := profiler.Start(cmd.Context(), conf, profilerKey, log)
		if err != nil {
			return err
		}
		defer stopProfiler()
		// A signal during start-up is a clean stop as well.
		if err := serve(cmd.Context(), conf, log); err != nil && !errors.Is(err, context.Canceled) {
			return err
		}
		log.Info("stopped")
		return nil
	}
	cmd.RunE = func(*cobra.Command, []string) error {
		log := logger(cmd.Name())
		err := run(log)
		// Whatever reads a log as JSON would drop the one line that matters most.
		if err != nil && cmd.Flag("log-format").Value.String() == "json" {
			log.Error("failed", "cause", err)
			return errReported
		}
		return err
	}
	return cmd
}
