package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/fairisle/fairisle/internal/cli/rmclient"
)

// terminal runs fairisle in a directory that it removes at the end.
type terminal struct {
	ctx         context.Context
	binary, dir string
	started     []*command
}

func newTerminal(ctx context.Context, binary string) (*terminal, error) {
	binary, err := filepath.Abs(binary)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "fairisle-demo-")
	return &terminal{ctx: ctx, binary: binary, dir: dir}, err
}

// close stops the jobs and then their cluster.
func (t *terminal) close() (err error) {
	for _, c := range slices.Backward(t.started) {
		select {
		case <-c.ended:
		default:
			_ = c.cmd.Process.Signal(syscall.SIGTERM) // It may have ended meanwhile.
			<-c.ended
			err = errors.Join(err, c.failure())
		}
	}
	return errors.Join(err, os.RemoveAll(t.dir))
}

// command is a running fairisle, and what it has printed on both streams.
type command struct {
	ctx   context.Context
	cmd   *exec.Cmd
	ended chan struct{}
	err   error

	mu     sync.Mutex
	output strings.Builder
}

func (t *terminal) start(args ...string) *command {
	c := &command{ctx: t.ctx, cmd: exec.Command(t.binary, args...), ended: make(chan struct{})}
	c.cmd.Dir, c.cmd.Stdout, c.cmd.Stderr = t.dir, c, c
	c.cmd.Env = append(os.Environ(), "HADOOP_CONF_DIR="+filepath.Join(t.dir, "conf"))
	// Out of Ctrl-C's reach, so that close can stop the commands in order.
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if c.err = c.cmd.Start(); c.err != nil {
		close(c.ended)
		return c
	}
	t.started = append(t.started, c)
	go func() {
		c.err = c.cmd.Wait()
		close(c.ended)
	}()
	return c
}

func (t *terminal) background(args ...string) *command {
	fmt.Printf("\n$ fairisle %s &\n", strings.Join(args, " "))
	return t.start(args...)
}

func (t *terminal) show(args ...string) error {
	fmt.Printf("\n$ fairisle %s\n", strings.Join(args, " "))
	c := t.start(args...)
	err := c.wait()
	fmt.Print(c.printed())
	return err
}

// query reads a listing's JSON without showing it.
func query[T any](t *terminal, listing string) (reply T, err error) {
	c := t.start(listing, "--json")
	if err := c.wait(); err != nil {
		return reply, err
	}
	return reply, json.Unmarshal([]byte(c.printed()), &reply)
}

func (c *command) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.Write(data)
}

func (c *command) printed() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.String()
}

// lines returns the lines so far that contain the text.
func (c *command) lines(text string) []string {
	return slices.DeleteFunc(strings.Split(c.printed(), "\n"), func(line string) bool { return !strings.Contains(line, text) })
}

// await waits until n lines contain the text.
func (c *command) await(text string, n int) error {
	return c.explain(rmclient.Poll(c.ctx, func() (bool, error) {
		select {
		case <-c.ended:
			return false, errors.Join(errors.New("it ended early"), c.err)
		default:
			return len(c.lines(text)) >= n, nil
		}
	}))
}

func (c *command) wait() error {
	select {
	case <-c.ended:
		return c.failure()
	case <-c.ctx.Done():
		return c.explain(context.Cause(c.ctx))
	}
}

func (c *command) failure() error { return c.explain(c.err) }

func (c *command) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("fairisle %s: %w\n%s", c.cmd.Args[1], err, c.printed())
}
