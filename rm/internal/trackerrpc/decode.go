package trackerrpc

import (
	"fmt"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/fairisle/fairisle/internal/pbwire"
	"github.com/fairisle/fairisle/internal/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/cluster"
)

// beat is a decoded heartbeat. The generated code would allocate a dozen times
// for each container, and a stock node's list is most of what it sends. So that
// list goes straight into report, and only the rest becomes a message.
type beat struct {
	request yarnpb.NodeHeartbeatRequest
	report  cluster.Report
	// rest is the encoded request without the containers.
	rest []byte
}

var beats = sync.Pool{New: func() any { return new(beat) }}

func (b *beat) decode(request []byte) error {
	b.report, b.rest = cluster.Report{Running: b.report.Running[:0], Completed: b.report.Completed[:0]}, b.rest[:0]
	r := pbwire.Read(request)
	for r.Next() {
		if r.Tag == 1<<pbwire.Field|pbwire.Bytes {
			r.Err = b.readNodeStatus(r.Text)
		} else {
			b.rest = append(b.rest, r.Encoded()...)
		}
	}
	if r.Err == nil {
		r.Err = proto.Unmarshal(b.rest, &b.request)
	}
	if r.Err != nil {
		return fmt.Errorf("cannot decode the request of nodeHeartbeat: %w", r.Err)
	}
	readStatus(&b.report, b.request.GetNodeStatus(), b.request.GetNodeLabels(), b.request.GetLogAggregationReportsForApps())
	return nil
}

func (b *beat) readNodeStatus(status []byte) error {
	rest, start := pbwire.Open(b.rest, 1)
	r := pbwire.Read(status)
	for r.Next() {
		if r.Tag == 3<<pbwire.Field|pbwire.Bytes {
			r.Err = readContainerStatus(&b.report, r.Text)
		} else {
			rest = append(rest, r.Encoded()...)
		}
	}
	b.rest = pbwire.Close(rest, start)
	return r.Err
}

func readContainerStatus(report *cluster.Report, status []byte) error {
	ct := cluster.Completion{Exit: yarnpb.Default_ContainerStatus_ExitStatus}
	complete, diagnostics := false, []byte(yarnpb.Default_ContainerStatus_Diagnostics)
	r := pbwire.Read(status)
	for r.Next() {
		switch r.Tag {
		case 1<<pbwire.Field | pbwire.Bytes:
			r.Err = yarnconv.ReadContainer(r.Text, &ct.ID)
		case 2<<pbwire.Field | pbwire.Varint:
			complete = yarnpb.ContainerState(r.Number) == yarnpb.ContainerState_C_COMPLETE
		case 3<<pbwire.Field | pbwire.Bytes:
			diagnostics = r.Text
		case 4<<pbwire.Field | pbwire.Varint:
			ct.Exit = int32(r.Number)
		}
	}
	if complete {
		ct.Diagnostics = string(diagnostics)
		report.Completed = append(report.Completed, ct)
	} else {
		report.Running = append(report.Running, ct.ID)
	}
	return r.Err
}
