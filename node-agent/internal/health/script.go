package health

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fairisle/fairisle/internal/conf/sitescript"
	"github.com/fairisle/fairisle/internal/text"
)

// maxOutput bounds what is kept of a script's output, which travels in every
// heartbeat.
const maxOutput = 64 << 10

// Script is an operator's check. As in Hadoop, the node is unhealthy if a line
// of its output begins with ERROR, if it runs too long or if it cannot be run.
// A non-zero exit says that the script is at fault, and not the node.
type Script struct {
	Path              string
	Args              []string
	Interval, Timeout time.Duration

	fault atomic.Pointer[string]
}

// Check runs the script once.
func (s *Script) Check(ctx context.Context) {
	fault := s.run(ctx)
	if ctx.Err() == nil {
		s.fault.Store(&fault)
	}
}

func (s *Script) run(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	var output headWriter
	cmd, err := sitescript.Start(ctx, &output, s.Path, s.Args...)
	if err != nil {
		return fmt.Sprintf("Node health script cannot be run: %v", err)
	}
	err = cmd.Wait()
	report := strings.ToValidUTF8(string(text.Decode(output.kept.Bytes())), "\uFFFD")
	switch {
	case ctx.Err() != nil:
		return fmt.Sprintf("Node health script timed out after %s: %s", s.Timeout, s.Path)
	case (err == nil || errors.Is(err, exec.ErrWaitDelay)) && strings.Contains("\n"+report, "\nERROR"):
		return strings.TrimSpace(report)
	}
	return ""
}

// Status gives the result of the last run. Before the first, the node is healthy.
func (s *Script) Status() (healthy bool, report string) {
	if fault := s.fault.Load(); fault != nil {
		report = *fault
	}
	return report == "", report
}

// headWriter keeps the start of what it is given.
type headWriter struct{ kept bytes.Buffer }

func (w *headWriter) Write(p []byte) (int, error) {
	w.kept.Write(p[:min(len(p), maxOutput-w.kept.Len())])
	return len(p), nil
}
