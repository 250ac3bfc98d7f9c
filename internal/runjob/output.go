package runjob

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/fairisle/fairisle/internal/yarnconv"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

var errNoLog = errors.New("the node does not have it")

// follow shows a container's output until it ends, and returns its status.
func (m *master) follow(ctx context.Context, c *container) *yarnpb.ContainerStatus {
	prefix := ""
	if m.job.Copies > 1 {
		prefix = fmt.Sprintf("[%d] ", c.copy.index)
	}
	logs := []*logFile{
		{name: "stdout", out: &lineWriter{out: m.console.stdout, prefix: prefix}},
		{name: "stderr", out: &lineWriter{out: m.console.stderr, prefix: prefix}},
	}
	for _, log := range logs {
		log.client, log.node, log.container = m.http, c.grant.GetNodeHttpAddress(), yarnconv.Container(c.grant.GetId()).String()
		defer log.out.flush()
	}
	for pause, news := (backoff{}), true; ; {
		select {
		case <-ctx.Done():
			return nil
		case status := <-c.completed:
			// A lost node will not answer, and a container that never ran has no output.
			if exit := status.GetExitStatus(); exit != yarn.ExitAborted && exit != yarn.ExitInvalid {
				m.showRest(ctx, c, logs, exit >= 0)
			}
			return status
		case <-pause.after(news):
			news = false
			for _, log := range logs {
				// A failure only delays the output: the last read reports it.
				n, _ := log.readNew(ctx)
				news = news || n > 0
			}
		}
	}
}

func (m *master) showRest(ctx context.Context, c *container, logs []*logFile, ranToItsEnd bool) {
	for _, log := range logs {
		if err := log.readRest(ctx); err != nil && ranToItsEnd && ctx.Err() == nil {
			c.unread = true
			m.console.say("the %s of copy %d could not be read in full from %s: %v", log.name, c.copy.index, log.node, err)
		}
	}
}

// logFile is one of a container's output files, as its node serves it.
type logFile struct {
	client                *http.Client
	node, container, name string
	out                   *lineWriter
	offset                int64
}

func (l *logFile) get(ctx context.Context, service string, ranged bool) (io.ReadCloser, error) {
	url := fmt.Sprintf("http://%s/ws/v1/%s/containers/%s/logs/%s", l.node, service, l.container, l.name)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	want := http.StatusOK
	if ranged {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", l.offset))
		want = http.StatusPartialContent
	}
	response, err := l.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == want {
		return response.Body, nil
	}
	// Reading the body to its end keeps the connection for the next poll.
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10)
	response.Body.Close()
	switch response.StatusCode {
	case http.StatusRequestedRangeNotSatisfiable:
		return http.NoBody, nil
	case http.StatusNotFound:
		return nil, errNoLog
	}
	return nil, errors.New(response.Status)
}

// readNew shows what has been added to the file. Only Fairisle's agent serves this.
func (l *logFile) readNew(ctx context.Context) (int64, error) {
	body, err := l.get(ctx, "fairisle", l.offset > 0)
	if err != nil {
		return 0, err
	}
	defer body.Close()
	n, err := io.Copy(l.out, body)
	l.offset += n
	return n, err
}

// readRest shows all that is left of a file that has stopped growing.
func (l *logFile) readRest(ctx context.Context) error {
	n, err := l.readNew(ctx)
	for err != nil && n > 0 {
		n, err = l.readNew(ctx)
	}
	if errors.Is(err, errNoLog) && l.offset == 0 {
		return l.readFromNodeManager(ctx)
	}
	return err
}

// readFromNodeManager reads Hadoop's form of a log, in which the file's bytes
// stand between a header that gives their number and a footer.
func (l *logFile) readFromNodeManager(ctx context.Context) error {
	body, err := l.get(ctx, "node", false)
	if err != nil {
		return err
	}
	defer body.Close()
	var length int64
	for reader := bufio.NewReader(body); ; {
		line, err := reader.ReadString('\n')
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ":"); {
		case err != nil:
			return fmt.Errorf("reading its header: %w", err)
		case key == "LogLength":
			if length, err = strconv.ParseInt(value, 10, 64); err != nil {
				return err
			}
		case key == "LogContents":
			_, err = io.CopyN(l.out, reader, length)
			return err
		}
	}
}
