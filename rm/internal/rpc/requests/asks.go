// Package requests turns Hadoop's submissions and resource requests into plain
// values, so that the cluster's writer decodes no protobuf. RPC, REST and recovery
// all read them here.
package requests

import (
	"cmp"
	"strings"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/model"
)

// Asks checks and converts the requests in an AM's call.
func Asks(types resource.Types, requests []*yarnpb.ResourceRequest) ([]fairsched.Ask, error) {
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
		if err = cmp.Or(err, model.CheckLength("the name of a host or rack", request.GetResourceName(), model.MaxPlaceName)); err != nil {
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
