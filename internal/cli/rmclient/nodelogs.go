package rmclient

import (
	"bufio"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// LogFile is a file in a container's log directory.
type LogFile struct {
	Name string `xml:"fileName"`
	Size int64  `xml:"fileSize"`
}

// NodeLog is a place in one of a container's logs, on an agent or a NodeManager.
type NodeLog struct {
	// Node is the node's HTTP address.
	Node, Container, Name string
	// Offset is where the next read begins.
	Offset int64
}

// fromNode returns the body of a reply with the wanted status.
func (c *Client) fromNode(ctx context.Context, node string, r *request, want int) (io.ReadCloser, error) {
	r.method = http.MethodGet
	response, err := c.send(ctx, node, r)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == want {
		return response.Body, nil
	}
	defer response.Body.Close()
	switch cause := causeOf(response); {
	case response.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return http.NoBody, nil
	// A NodeManager that is asked for a list says this with status 500.
	case response.StatusCode == http.StatusNotFound, strings.Contains(cause, "NotFoundException"):
		return nil, &refusal{ErrNotFound, "the node does not have it"}
	default:
		return nil, &refusal{kindOf(response), cmp.Or(cause, "the node answered "+response.Status)}
	}
}

// LogFiles lists, by name, the logs that a node has of a container.
func (c *Client) LogFiles(ctx context.Context, node, container string) ([]LogFile, error) {
	// Hadoop's JSON has another shape for a list of one. Its XML does not.
	body, err := c.fromNode(ctx, node, &request{
		path: "/ws/v1/node/containers/" + container + "/logs", header: http.Header{"Accept": {"application/xml"}},
	}, http.StatusOK)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	// An agent sends one list. A NodeManager sends a list of them, its own first.
	var reply struct {
		Files []LogFile `xml:"containerLogInfo"`
		Lists []struct {
			Files []LogFile `xml:"containerLogInfo"`
		} `xml:"containerLogsInfo"`
	}
	if err := xml.NewDecoder(body).Decode(&reply); err != nil {
		return nil, fmt.Errorf("the node's list of logs is unreadable: %w", err)
	}
	if len(reply.Lists) > 0 {
		reply.Files = reply.Lists[0].Files
	}
	slices.SortFunc(reply.Files, func(a, b LogFile) int { return cmp.Compare(a.Name, b.Name) })
	return reply.Files, nil
}

// ReadLog copies what the log has from its Offset on, and advances that. A log
// that the node does not have gives ErrNotFound.
func (c *Client) ReadLog(ctx context.Context, log *NodeLog, w io.Writer) (int64, error) {
	n, err := c.readRange(ctx, log, w)
	if errors.Is(err, ErrNotFound) {
		n, err = c.readTail(ctx, log, w)
	}
	log.Offset += n
	return n, err
}

func (l *NodeLog) path(service string) string {
	return "/ws/v1/" + service + "/containers/" + l.Container + "/logs/" + url.PathEscape(l.Name)
}

// readRange uses the route that only Fairisle's agent serves.
func (c *Client) readRange(ctx context.Context, log *NodeLog, w io.Writer) (int64, error) {
	r, want := &request{path: log.path("fairisle")}, http.StatusOK
	if log.Offset > 0 {
		r.header, want = http.Header{"Range": {fmt.Sprintf("bytes=%d-", log.Offset)}}, http.StatusPartialContent
	}
	body, err := c.fromNode(ctx, log.Node, r, want)
	if err != nil {
		return 0, err
	}
	defer body.Close()
	return io.Copy(w, body)
}

// firstWindow is how much of a log's end is asked for before its length is known.
const firstWindow = 4 << 10

// readTail uses Hadoop's route, which cannot start at an offset. It can send the
// last so many bytes, after a header that gives the whole length; so the window is
// widened until it reaches back to the offset.
func (c *Client) readTail(ctx context.Context, log *NodeLog, w io.Writer) (int64, error) {
	for window := int64(firstWindow); ; {
		query := url.Values{"size": {strconv.FormatInt(-window, 10)}}
		body, err := c.fromNode(ctx, log.Node, &request{path: log.path("node"), query: query, header: http.Header{"Accept": {"*/*"}}}, http.StatusOK)
		if err != nil {
			return 0, err
		}
		content := bufio.NewReader(body)
		length, err := readLogHeader(content)
		if unread := max(length-log.Offset, 0); err == nil && unread > window {
			body.Close()
			window = 2 * unread
			continue
		}
		defer body.Close()
		if err != nil || length <= log.Offset {
			return 0, err
		}
		if _, err := io.CopyN(io.Discard, content, log.Offset-max(length-window, 0)); err != nil {
			return 0, err
		}
		return io.CopyN(w, content, length-log.Offset)
	}
}

func readLogHeader(r *bufio.Reader) (length int64, err error) {
	for {
		line, err := r.ReadSlice('\n')
		switch key, value, _ := strings.Cut(strings.TrimSpace(string(line)), ":"); {
		case err != nil:
			return 0, fmt.Errorf("reading the log's header: %w", err)
		case key == "LogLength":
			if length, err = strconv.ParseInt(value, 10, 64); err != nil {
				return 0, err
			}
		case key == "LogContents":
			return length, nil
		}
	}
}
