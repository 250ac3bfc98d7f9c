package applogs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/fairisle/fairisle/internal/cli/rmclient"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/logfile/logarchive"
)

// readNodes reports whether a node failed to give the logs of a container that has ended.
func (r *reader) readNodes(ctx context.Context) (missed bool) {
	// Each call of a node that is down may take the whole timeout.
	down := map[string]error{}
	for _, ct := range r.containers {
		if ct.done || r.outErr != nil || ctx.Err() != nil {
			continue
		}
		var news int64
		if ct.missed = down[ct.HTTPAddress]; ct.missed == nil {
			news, ct.missed = r.readContainer(ctx, ct)
		}
		if _, failed := errors.AsType[net.Error](ct.missed); failed || errors.Is(ct.missed, rmclient.ErrStalled) {
			down[ct.HTTPAddress] = ct.missed
		}
		if ctx.Err() != nil {
			ct.missed = nil
		}
		ct.done = ct.wasGone && (news == 0 || !r.following)
		missed = missed || ct.gone && ct.missed != nil
	}
	return missed
}

func (r *reader) readContainer(ctx context.Context, ct *container) (news int64, err error) {
	listed, err := r.client.LogFiles(ctx, ct.HTTPAddress, ct.ID)
	if err == nil && len(listed) == 0 {
		err = rmclient.ErrNotFound
	}
	for _, entry := range listed {
		if !r.wants(entry.Name) {
			continue
		}
		file, key := File{Container: ct.ID, Node: ct.Node, Name: entry.Name, Size: entry.Size}, [2]string{ct.ID, entry.Name}
		offset, known := r.offsets[key]
		if !known {
			r.files = append(r.files, file)
		}
		log := &rmclient.NodeLog{Node: ct.HTTPAddress, Container: ct.ID, Name: entry.Name, Offset: offset}
		if entry.Size < offset {
			log.Offset = 0 // It has been rotated.
		}
		log.Offset = max(log.Offset, r.tailStart(entry.Size))
		if r.out.Write != nil && log.Offset < entry.Size {
			err = errors.Join(err, r.show(file, func(w io.Writer) error {
				n, err := r.client.ReadLog(ctx, log, w)
				news += n
				return err
			}))
		}
		r.offsets[key] = log.Offset
	}
	return news, err
}

// aggregated is how far the reading of aggregated logs has come.
type aggregated struct {
	archive *logarchive.Archive
	// scanned holds the paths of the parts that have been read.
	scanned     map[string]bool
	archiveErrs []error
}

func (r *reader) aggregates() bool { return r.client.Conf.Bool(keys.LogAggregation) }

func (r *reader) closeArchive() {
	if r.archive != nil {
		_ = r.archive.Close() // It was only read.
	}
}

// readArchive reads the parts that are new. After a failure it tries no more.
func (r *reader) readArchive(ctx context.Context) {
	if !r.aggregates() || len(r.archiveErrs) > 0 {
		return
	}
	parts, err := r.parts(ctx)
	if err != nil {
		r.archiveErrs = append(r.archiveErrs, fmt.Errorf("the aggregated logs could not be read: %w", err))
	}
	for _, part := range parts {
		// With one container wanted and its node known, the other nodes' parts are of no use.
		if ct := r.byID[r.Container]; r.scanned[part.Path] || r.outErr != nil || ct != nil && ct.Node != part.Node {
			continue
		}
		r.scanned[part.Path] = true
		err := r.archive.Scan(part, func(log logarchive.Log) error {
			return errors.Join(ctx.Err(), r.readArchived(part, log))
		})
		if err != nil && r.outErr == nil && ctx.Err() == nil {
			r.archiveErrs = append(r.archiveErrs, err)
		}
	}
}

func (r *reader) parts(ctx context.Context) (_ []logarchive.Part, err error) {
	if r.archive == nil {
		if r.archive, err = logarchive.Open(ctx, r.client.Conf); err != nil {
			return nil, err
		}
	}
	return r.archive.Parts(r.Owner, r.App)
}

func (r *reader) readArchived(part logarchive.Part, log logarchive.Log) error {
	ct := r.byID[log.Container]
	if r.Container != "" && log.Container != r.Container || r.AMs && ct == nil || ct != nil && !ct.gone {
		return nil
	}
	if ct != nil {
		ct.done, ct.missed = true, nil
	}
	if !r.wants(log.Name) {
		return nil
	}
	file := File{Container: log.Container, Node: part.Node, Name: log.Name, Size: log.Size, Aggregated: true}
	offset, known := r.offsets[[2]string{log.Container, log.Name}]
	if !known {
		r.files = append(r.files, file)
	}
	if r.out.Write == nil {
		return nil
	}
	return r.show(file, func(w io.Writer) error {
		if _, err := io.CopyN(io.Discard, log.Content, min(max(offset, r.tailStart(log.Size)), log.Size)); err != nil {
			return err
		}
		_, err := io.Copy(w, log.Content)
		return err
	})
}

// A tail is looked for in the last so many bytes, so that a huge log is not fetched.
const (
	bytesPerLine = 4 << 10
	leastWindow  = 256 << 10
	mostWindow   = 64 << 20
)

func (r *reader) tailStart(size int64) int64 {
	if r.Tail == Whole {
		return 0
	}
	return max(size-max(int64(min(r.Tail, mostWindow/bytesPerLine))*bytesPerLine, leastWindow), 0)
}

// show passes on what read writes, or the tail of that.
func (r *reader) show(file File, read func(io.Writer) error) error {
	if r.Tail == Whole {
		return read(r.writer(file))
	}
	var end bytes.Buffer
	err := read(&end)
	_, writeErr := r.writer(file).Write(lastLines(end.Bytes(), r.Tail))
	return errors.Join(err, writeErr)
}

func lastLines(text []byte, n int) []byte {
	start := len(text)
	for ; n > 0 && start > 0; n-- {
		start = bytes.LastIndexByte(text[:start-1], '\n') + 1
	}
	return text[start:]
}
