// Package sitescript runs the programs that a site names in its configuration,
// such as its topology and health scripts.
package sitescript

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"syscall"
	"time"
)

// Start starts a program, which is killed with its children when ctx ends. As in
// Java, a file that the kernel cannot run, for want of a #! line, goes to /bin/sh.
func Start(ctx context.Context, stdout io.Writer, path string, args ...string) (*exec.Cmd, error) {
	cmd := command(ctx, stdout, path, args)
	err := cmd.Start()
	if errors.Is(err, syscall.ENOEXEC) {
		cmd = command(ctx, stdout, "/bin/sh", append([]string{"--", cmd.Path}, args...))
		err = cmd.Start()
	}
	return cmd, err
}

func command(ctx context.Context, stdout io.Writer, path string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Stdout, cmd.WaitDelay = stdout, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}
