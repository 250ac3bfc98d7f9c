package requests

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// Submission reads a submission, which is kept and must not change. It refuses
// nothing: a recovered application is rebuilt whatever today's rules say.
func Submission(types resource.Types, ctx *yarnpb.ApplicationSubmissionContext) *model.Submission {
	kind := []rune(cmp.Or(ctx.GetApplicationType(), "YARN"))
	s := &model.Submission{
		ID:               yarnconv.App(ctx.GetApplicationId()),
		Name:             ctx.GetApplicationName(),
		Type:             string(kind[:min(len(kind), maxTypeLength)]),
		Queue:            cmp.Or(ctx.GetQueue(), "default"),
		Priority:         ctx.GetPriority().GetPriority(),
		PriorityGiven:    ctx.GetPriority() != nil,
		Tags:             slices.Compact(slices.Sorted(slices.Values(ctx.GetApplicationTags()))),
		Label:            strings.TrimSpace(ctx.GetNodeLabelExpression()),
		LabelGiven:       ctx != nil && ctx.NodeLabelExpression != nil,
		Unmanaged:        ctx.GetUnmanagedAm(),
		KeepContainers:   ctx.GetKeepContainersAcrossApplicationAttempts(),
		NamesReservation: ctx.GetReservationId() != nil,
		MaxAttempts:      int(ctx.GetMaxAppAttempts()),
		FailureWindow:    saturated(max(ctx.GetAttemptFailuresValidityInterval(), 0), time.Millisecond),
		AM:               model.AMRequest{Sent: len(ctx.GetAmContainerResourceRequest())},
		Context:          ctx,
	}
	if ctx != nil {
		s.WireBytes, s.Bytes, s.PrunedBytes = proto.Size(ctx), sizeOf(ctx), sizeOf(store.Prune(ctx))
	}
	for _, timeout := range ctx.GetApplicationTimeouts() {
		if timeout.GetTimeout() > 0 {
			s.Lifetime = saturated(timeout.GetTimeout(), time.Second)
		}
	}
	for _, entry := range ctx.GetAmContainerSpec().GetApplicationAcls() {
		if entry.GetAccessType() == yarnpb.ApplicationAccessType_APPACCESS_MODIFY_APP {
			s.Modifiers = acl.Parse(entry.GetAcl())
		} else {
			s.Viewers = acl.Parse(entry.GetAcl())
		}
	}
	if !s.Unmanaged {
		s.AM.UnknownTypes = checkTypes(types, amRequests(ctx))
		s.AM.Asks, s.AM.Invalid = amAsks(types, ctx)
	}
	return s
}

func amAsks(types resource.Types, ctx *yarnpb.ApplicationSubmissionContext) ([]fairsched.Ask, error) {
	if ctx.GetAmContainerSpec() == nil {
		return nil, errors.New("the submission has no launch context for its AM")
	}
	if tokens := ctx.GetAmContainerSpec().GetTokens(); len(tokens) > 0 {
		if _, err := credentials.Parse(tokens); err != nil {
			return nil, fmt.Errorf("the AM's credentials cannot be read: %w", err)
		}
	}
	requests := amRequests(ctx)
	rows, err := convertAsks(types, requests)
	if err != nil {
		return nil, err
	}
	isTotal := func(row fairsched.Ask) bool { return row.Location == fairsched.Anywhere }
	first := slices.IndexFunc(rows, isTotal)
	if first < 0 || slices.ContainsFunc(rows[first+1:], isTotal) || requests[first].GetCapability() == nil {
		return nil, model.Refuse(model.ErrInvalidAsk, "Invalid resource request: the AM needs a size, in exactly one request for the location *")
	}
	for i := range rows {
		rows[i].Key, rows[i].Count, rows[i].Size = fairsched.AskKey{}, 1, rows[first].Size
	}
	return rows, nil
}

// maxTypeLength is Hadoop's bound on an application's type.
const maxTypeLength = 20

func amRequests(ctx *yarnpb.ApplicationSubmissionContext) []*yarnpb.ResourceRequest {
	if requests := ctx.GetAmContainerResourceRequest(); len(requests) > 0 {
		return requests
	}
	return []*yarnpb.ResourceRequest{{ResourceName: new(fairsched.Anywhere), Capability: ctx.GetResource(), NumContainers: new(int32(1))}}
}

func saturated(n int64, unit time.Duration) time.Duration {
	return time.Duration(min(n, math.MaxInt64/int64(unit))) * unit
}

func sizeOf(submission *yarnpb.ApplicationSubmissionContext) int {
	return proto.Size(submission) + model.EntryBytes*entriesIn(submission.ProtoReflect())
}

// entriesIn counts the entries of a message's lists, at any depth.
func entriesIn(m protoreflect.Message) (count int) {
	for field, value := range m.Range {
		switch isMessage := field.Message() != nil; {
		case field.IsList():
			list := value.List()
			count += list.Len()
			for i := 0; isMessage && i < list.Len(); i++ {
				count += entriesIn(list.Get(i).Message())
			}
		case isMessage && !field.IsMap():
			count += entriesIn(value.Message())
		}
	}
	return count
}
