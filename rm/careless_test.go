package rm_test

import (
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

// careless makes requests whose fields are absent, odd or plausible at random.
type careless struct {
	*rand.Rand
	t   *testing.T
	app yarnid.App
}

func oneOf[T any](c *careless, values ...T) T { return values[c.IntN(len(values))] }

func (c *careless) fill(m protoreflect.Message, depth int) {
	switch known := m.Interface().(type) {
	case *yarnpb.ApplicationId:
		proto.Merge(known, yarnconv.AppPB(oneOf(c, c.app, c.app, yarnid.App{}, yarnid.App{Cluster: 1, Seq: c.Int32N(50)})))
		return
	case *yarnpb.NodeId:
		// Names that need no look-up, and a node whose name no store could hold.
		proto.Merge(known, yarnconv.NodePB(oneOf(c, "127.0.0.1", "::1", "", strings.Repeat("x", 40000)), oneOf[int32](c, 1, 1, 2, 0, -1)))
		return
	}
	for i := range m.Descriptor().Fields().Len() {
		field := m.Descriptor().Fields().Get(i)
		switch {
		case field.Cardinality() != protoreflect.Required && (depth > 5 || c.IntN(4) == 0):
		case field.IsList():
			for list := m.Mutable(field).List(); c.IntN(2) == 0; {
				list.Append(c.value(field, list.NewElement(), depth))
			}
		default:
			m.Set(field, c.value(field, m.NewField(field), depth))
		}
	}
}

func (c *careless) value(field protoreflect.FieldDescriptor, zero protoreflect.Value, depth int) protoreflect.Value {
	number := oneOf[int64](c, 0, 1, 1, 1, 2, 2, 1024, 4096, -1, math.MaxInt32, math.MaxInt64)
	switch zero.Interface().(type) {
	case protoreflect.Message:
		c.fill(zero.Message(), depth+1)
	case protoreflect.EnumNumber:
		return protoreflect.ValueOf(field.Enum().Values().Get(c.IntN(field.Enum().Values().Len())).Number())
	case string:
		return protoreflect.ValueOf(oneOf(c, "", "", "*", "*", "other", "root", "127.0.0.1", "a..b", "\xff", "gang:w=2x1g"))
	case bool:
		return protoreflect.ValueOf(c.IntN(4) > 0)
	case int32:
		return protoreflect.ValueOf(int32(number))
	case int64:
		return protoreflect.ValueOf(number)
	case float32:
		return protoreflect.ValueOf(float32(oneOf(c, 0.5, -1, math.NaN(), math.Inf(1))))
	case []byte:
		return protoreflect.ValueOf([]byte{})
	}
	return zero
}

// try returns a function that makes one such call. It may be refused, but not
// for a fault of the server's.
func try[Request, Response proto.Message](c *careless, client *rpc.Client, m rpc.Method[Request, Response], edits ...func(Request)) func() {
	return func() {
		var none Request
		request := none.ProtoReflect().New().Interface().(Request)
		c.fill(request.ProtoReflect(), 0)
		for _, edit := range edits {
			edit(request)
		}
		if _, err := rpc.Call(c.t.Context(), client, m, request); err != nil {
			require.NotRegexp(c.t, "internal error|cannot encode|cannot store|cannot decode", err.Error(), m)
		}
	}
}

func TestCarelessRequestsHarmNothing(t *testing.T) {
	d := start(t, props{"yarn.node-labels.enabled": "true"}, nil)
	d.node()
	c := &careless{Rand: rand.New(rand.NewPCG(1, 2)), t: t}
	a, options := d.Addresses(), rpc.ClientOptions{User: "alice"}
	client, tracker, admin := rig.Dial(t, a.Client, options), rig.Dial(t, a.Tracker, options), rig.Dial(t, a.Admin, options)
	for range 10 {
		app := rig.Must(d.Submit(t.Context(), play.AppSpec{}))
		c.app = app.ID
		am := rig.Dial(t, a.Scheduler, rpc.ClientOptions{Token: rig.Must(app.Report(t.Context())).GetAmRmToken()})
		rig.Must(rpc.Call(t.Context(), am, yarn.AMRegisterApplicationMaster, &yarnpb.RegisterApplicationMasterRequest{}))
		calls := []func(){
			// A managed AM would be launched on nodes that nobody serves.
			try(c, client, yarn.ClientSubmitApplication, func(r *yarnpb.SubmitApplicationRequest) {
				if s := r.GetApplicationSubmissionContext(); s != nil {
					s.UnmanagedAm, s.ReservationId = new(true), nil
				}
			}),
			try(c, client, yarn.ClientGetApplicationReport), try(c, client, yarn.ClientGetApplications),
			try(c, client, yarn.ClientGetApplicationAttemptReport), try(c, client, yarn.ClientGetApplicationAttempts),
			try(c, client, yarn.ClientGetContainerReport), try(c, client, yarn.ClientGetContainers),
			try(c, client, yarn.ClientGetClusterNodes), try(c, client, yarn.ClientGetQueueInfo),
			try(c, client, yarn.ClientGetNodeToLabels), try(c, client, yarn.ClientGetLabelsToNodes),
			try(c, client, yarn.ClientMoveApplicationAcrossQueues), try(c, client, yarn.ClientSignalToContainer),
			try(c, client, yarn.ClientUpdateApplicationPriority), try(c, client, yarn.ClientUpdateApplicationTimeouts),
			try(c, tracker, yarn.TrackerRegisterNodeManager), try(c, tracker, yarn.TrackerNodeHeartbeat), try(c, tracker, yarn.TrackerUnRegisterNodeManager),
			try(c, admin, yarn.AdminRefreshNodes), try(c, admin, yarn.AdminUpdateNodeResource), try(c, admin, yarn.AdminAddToClusterNodeLabels),
			try(c, admin, yarn.AdminRemoveFromClusterNodeLabels), try(c, admin, yarn.AdminReplaceLabelsOnNodes),
			try(c, am, yarn.AMRegisterApplicationMaster), try(c, am, yarn.AMAllocate),
		}
		for range 300 {
			oneOf(c, calls...)()
		}
		oneOf(c, try(c, am, yarn.AMFinishApplicationMaster), try(c, client, yarn.ClientForceKillApplication), try(c, client, yarn.ClientFailApplicationAttempt))()
	}
	_, err := d.Submit(t.Context(), play.AppSpec{})
	assert.NoError(t, err)
	web := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	audit, err := web.Get("http://" + a.Web + "/ws/v1/fairisle/audit")
	require.NoError(t, err)
	defer audit.Body.Close()
	assert.JSONEq(t, `{"ok": true, "violations": []}`, string(rig.Must(io.ReadAll(audit.Body))))
}
