package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/acl"
	"github.com/fairisle/fairisle/fairsched/gangtag"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// maxTypeLength is Hadoop's bound on an application's type.
const maxTypeLength = 20

// readSubmission does the checks that need no state, outside the lock.
func (c *Cluster) readSubmission(user string, ctx *yarnpb.ApplicationSubmissionContext) (*app, fairsched.AppSpec, error) {
	a := c.newApp(user, ctx)
	spec := fairsched.AppSpec{
		ID:       a.id,
		User:     user,
		Queue:    cmp.Or(ctx.GetQueue(), "default"),
		Priority: ctx.GetPriority().GetPriority(),
		Label:    a.label,

		SingleAttempt: a.maxAttempts == 1,
	}
	switch {
	case a.id.Cluster <= 0 || a.id.Seq <= 0:
		return nil, spec, errors.New("the submission has no application id: ask for a new application first")
	case ctx.GetReservationId() != nil:
		return nil, spec, errors.New("the submission names a reservation, and Fairisle has no reservation system")
	}
	var err error
	if err = cmp.Or(c.checkSize(a), c.checkTags(a.tags)); err != nil {
		return nil, spec, err
	}
	if spec.Gang, err = gangtag.Parse(a.tags, c.info.Types); err != nil {
		return nil, spec, err
	}
	a.gang = spec.Gang != nil
	if !a.unmanaged {
		if err = checkTypes(c.info.Types, amRequests(ctx)); err != nil {
			return nil, spec, err
		}
		if spec.AM, a.amLabel, err = c.amAsk(ctx); err != nil {
			return nil, spec, err
		}
	}
	spec.Groups = c.opts.Groups(user)
	return a, spec, nil
}

func (c *Cluster) newApp(user string, ctx *yarnpb.ApplicationSubmissionContext) *app {
	kind := []rune(cmp.Or(ctx.GetApplicationType(), "YARN"))
	a := &app{
		id:             yarnconv.App(ctx.GetApplicationId()),
		user:           user,
		name:           ctx.GetApplicationName(),
		kind:           string(kind[:min(len(kind), maxTypeLength)]),
		tags:           slices.Compact(slices.Sorted(slices.Values(ctx.GetApplicationTags()))),
		label:          strings.TrimSpace(ctx.GetNodeLabelExpression()),
		labelGiven:     ctx != nil && ctx.NodeLabelExpression != nil,
		unmanaged:      ctx.GetUnmanagedAm(),
		keepContainers: ctx.GetKeepContainersAcrossApplicationAttempts(),
		maxAttempts:    c.opts.DefaultAttempts,
		failureWindow:  saturated(max(ctx.GetAttemptFailuresValidityInterval(), 0), time.Millisecond),
		submission:     ctx,
		size:           sizeOf(ctx),
		state:          model.AppNew,
		finalStatus:    model.StatusUndefined,
		live:           &live{},
	}
	if n := int(ctx.GetMaxAppAttempts()); n > 0 {
		a.maxAttempts = min(n, c.opts.MaxAttempts)
	}
	for _, entry := range ctx.GetAmContainerSpec().GetApplicationAcls() {
		if entry.GetAccessType() == yarnpb.ApplicationAccessType_APPACCESS_MODIFY_APP {
			a.modifiers = acl.Parse(entry.GetAcl())
		} else {
			a.viewers = acl.Parse(entry.GetAcl())
		}
	}
	return a
}

func (c *Cluster) checkTags(tags []string) error {
	if len(tags) > c.opts.MaxTags {
		return fmt.Errorf("too many application tags: %d, and yarn.resourcemanager.application.max-tags allows %d", len(tags), c.opts.MaxTags)
	}
	for _, tag := range tags {
		if len(tag) > c.opts.MaxTagLength {
			return fmt.Errorf("the tag %q is too long: yarn.resourcemanager.application.max-tag.length allows %d characters", tag, c.opts.MaxTagLength)
		}
		if strings.ContainsFunc(tag, func(r rune) bool { return r < ' ' || r > '~' }) {
			return fmt.Errorf("the tag %q has a character that is not printable ASCII", tag)
		}
	}
	return nil
}

func amRequests(ctx *yarnpb.ApplicationSubmissionContext) []*yarnpb.ResourceRequest {
	if requests := ctx.GetAmContainerResourceRequest(); len(requests) > 0 {
		return requests
	}
	return []*yarnpb.ResourceRequest{{ResourceName: new(fairsched.Anywhere), Capability: ctx.GetResource(), NumContainers: new(int32(1))}}
}

// amAsk returns the rows and the label of a managed AM's ask.
func (c *Cluster) amAsk(ctx *yarnpb.ApplicationSubmissionContext) (rows []fairsched.Ask, label string, err error) {
	if ctx.GetAmContainerSpec() == nil {
		return nil, "", errors.New("the submission has no launch context for its AM")
	}
	if tokens := ctx.GetAmContainerSpec().GetTokens(); len(tokens) > 0 {
		if _, err := credentials.Parse(tokens); err != nil {
			return nil, "", fmt.Errorf("the AM's credentials cannot be read: %w", err)
		}
	}
	requests := amRequests(ctx)
	if rows, err = convertAsks(c.info.Types, requests); err != nil {
		return nil, "", err
	}
	isTotal := func(row fairsched.Ask) bool { return row.Location == fairsched.Anywhere }
	first := slices.IndexFunc(rows, isTotal)
	if first < 0 || slices.ContainsFunc(rows[first+1:], isTotal) || requests[first].GetCapability() == nil {
		return nil, "", model.Refuse(model.ErrInvalidAsk, "Invalid resource request: the AM needs a size, in exactly one request for the location *")
	}
	total := &rows[first]
	total.Label = cmp.Or(total.Label, c.opts.AMLabel, strings.TrimSpace(ctx.GetNodeLabelExpression()))
	for i := range rows {
		rows[i].Key, rows[i].Count, rows[i].Size = fairsched.AskKey{}, 1, total.Size
	}
	return rows, total.Label, nil
}

// checkAMLabel names the setting where the submitter has not chosen the label.
func (c *Cluster) checkAMLabel(label string) error {
	err := c.checkLabel(label)
	if err != nil && label == c.opts.AMLabel {
		return fmt.Errorf("%w; see yarn.resourcemanager.node-labels.am.default-node-label-expression", err)
	}
	return err
}

// ReadAsks checks and converts the requests in an AM's call.
func ReadAsks(types resource.Types, requests []*yarnpb.ResourceRequest) ([]fairsched.Ask, error) {
	if err := checkTypes(types, requests); err != nil {
		return nil, err
	}
	return convertAsks(types, requests)
}

// checkTypes refuses a resource that the cluster lacks. Hadoop drops it, and the
// job then runs without its GPU.
func checkTypes(types resource.Types, requests []*yarnpb.ResourceRequest) error {
	for _, request := range requests {
		if unknown := yarnconv.UnknownTypes(types, request.GetCapability()); len(unknown) > 0 && request.GetNumContainers() > 0 {
			return model.Refuse(model.ErrInvalidAsk, "Invalid resource request: resource-types.xml does not list %s", strings.Join(unknown, ", "))
		}
	}
	return nil
}

func convertAsks(types resource.Types, requests []*yarnpb.ResourceRequest) ([]fairsched.Ask, error) {
	rows := make([]fairsched.Ask, len(requests))
	for i, request := range requests {
		size, err := yarnconv.Resource(types, request.GetCapability())
		if err = cmp.Or(err, checkLength("the name of a host or rack", request.GetResourceName(), maxPlaceName)); err != nil {
			return nil, model.Refuse(model.ErrInvalidAsk, "Invalid resource request: %v", err)
		}
		rows[i] = fairsched.Ask{
			Key:      fairsched.AskKey{Priority: request.GetPriority().GetPriority(), RequestID: request.GetAllocationRequestId()},
			Location: request.GetResourceName(),
			Size:     size,
			Count:    int(request.GetNumContainers()),
			Strict:   !request.GetRelaxLocality(),
			Label:    strings.TrimSpace(request.GetNodeLabelExpression()),
		}
	}
	return rows, nil
}
