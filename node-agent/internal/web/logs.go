package web

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/node-agent/internal/containers"
	"github.com/fairisle/fairisle/node-agent/internal/nofollow"
	"github.com/fairisle/fairisle/proto/yarnconv"
)

// hadoopTime is how Hadoop prints a log's modification time.
const hadoopTime = "Mon Jan 02 15:04:05 -0700 2006"

// logFiles lists a container's log files on all disks, by name.
func (n *Node) logFiles(id yarnid.Container) ([]fs.FileInfo, error) {
	var files []fs.FileInfo
	_, err := n.Containers.Container(id)
	known := err == nil
	for _, root := range n.LogDirs {
		entries, err := nofollow.ReadDir(root, id.Attempt.App.String(), id.String())
		known = known || err == nil
		for _, entry := range entries {
			if file, err := n.openLog(id, entry.Name()); err == nil {
				files = append(files, file.info)
				_ = file.Close()
			}
		}
	}
	if !known {
		return nil, notFound("logs of %s on this node", id)
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(files, func(a, b fs.FileInfo) bool { return a.Name() == b.Name() }), nil
}

// logFile is an open log. Its size is fixed at the moment of opening.
type logFile struct {
	*os.File
	info fs.FileInfo
}

func (n *Node) openLog(id yarnid.Container, name string) (logFile, error) {
	for _, root := range n.LogDirs {
		if file, err := nofollow.Open(root, id.Attempt.App.String(), id.String(), name); err == nil {
			if info, err := file.Stat(); err == nil {
				return logFile{file, info}, nil
			}
			_ = file.Close()
		}
	}
	return logFile{}, notFound("log %q of %s on this node", name, id)
}

// part returns the bytes from start to before end. A negative one counts from
// the end of the file.
func (f logFile) part(start, end int64) *io.SectionReader {
	clamp := func(offset int64) int64 {
		if offset < 0 {
			return max(f.info.Size()+offset, 0)
		}
		return min(offset, f.info.Size())
	}
	return io.NewSectionReader(f, clamp(start), max(clamp(end)-clamp(start), 0))
}

func number(r request, name string, absent int64) (int64, error) {
	text := r.FormValue(name)
	if text == "" {
		return absent, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is %q, which is not a whole number", name, text)
	}
	return n, nil
}

func (n *Node) isLive(id yarnid.Container) bool {
	c, err := n.Containers.Container(id)
	return err == nil && c.Phase != containers.Done
}

type logInfo struct {
	Name     string `json:"fileName" xml:"fileName"`
	Size     string `json:"fileSize" xml:"fileSize"`
	Modified string `json:"lastModifiedTime" xml:"lastModifiedTime"`
}

func (n *Node) logList(w http.ResponseWriter, r request) error {
	id, err := n.logsOf(r)
	if err != nil {
		return err
	}
	files, err := n.logFiles(id)
	if err != nil {
		return err
	}
	list := struct {
		Files     []logInfo `json:"containerLogInfo,omitempty" xml:"containerLogInfo"`
		Type      string    `json:"logAggregationType" xml:"logAggregationType"`
		Container string    `json:"containerId" xml:"containerId"`
		Node      string    `json:"nodeId" xml:"nodeId"`
	}{Type: "LOCAL", Container: id.String(), Node: yarnconv.Node(n.ID)}
	for _, file := range files {
		list.Files = append(list.Files, logInfo{file.Name(), strconv.FormatInt(file.Size(), 10), file.ModTime().Format(hadoopTime)})
	}
	reply(w, r, http.StatusOK, "containerLogsInfo", list)
	return nil
}

// framedLog sends a log between the header and footer that `yarn logs` prints.
func (n *Node) framedLog(w http.ResponseWriter, r request) error {
	id, idErr := n.logsOf(r)
	size, sizeErr := number(r, "size", math.MaxInt64)
	if err := cmp.Or(idErr, sizeErr); err != nil {
		return err
	}
	name := r.PathValue("file")
	file, err := n.openLog(id, name)
	if err != nil {
		return err
	}
	defer file.Close()
	content := file.part(0, size)
	if size < 0 {
		content = file.part(size, math.MaxInt64)
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if r.FormValue("format") == "octet-stream" {
		w.Header().Set("Content-Type", "application/octet-stream")
	}
	title, end := fmt.Sprintf("Container: %s on %s", id, yarnconv.Node(n.ID)), "End of LogType:"+name
	fmt.Fprintf(w, "%s\nLogAggregationType: LOCAL\n%s\nLogType:%s\nLogLastModifiedTime:%s\nLogLength:%d\nLogContents:\n",
		title, strings.Repeat("=", len(title)), name, file.info.ModTime().Format(hadoopTime), file.info.Size())
	_, _ = io.Copy(w, content)
	remark := ""
	if n.isLive(id) {
		remark = fmt.Sprintf("This log file belongs to a running container (%s) and so may not be complete.", id)
	}
	fmt.Fprintf(w, "%s.%s\n%s\n\n", end, remark, strings.Repeat("*", len(end)+50))
	return nil
}

// rawLog sends a log's bytes and honours Range, so that a client can follow it.
func (n *Node) rawLog(w http.ResponseWriter, r request) error {
	id, err := n.logsOf(r)
	if err != nil {
		return err
	}
	// Asked before the file is read: if the container had ended then, the reply
	// holds its last byte.
	c, unknown := n.Containers.Container(id)
	file, err := n.openLog(id, r.PathValue("file"))
	if c.Phase == containers.Done || unknown != nil && err == nil {
		w.Header().Set("X-Container-Complete", "true")
	}
	if err != nil {
		return err
	}
	defer file.Close()
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	http.ServeContent(w, r.Request, "", time.Time{}, file.part(0, math.MaxInt64))
	return nil
}
