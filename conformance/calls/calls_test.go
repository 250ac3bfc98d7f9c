package calls

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/conformance/internal/product"
	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/conformance/play/playtest"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

var row = regexp.MustCompile("(?m)^\\| (\\w+) \\| `(\\w+)` \\| (supported|refused) \\|$")

// documented says, by protocol and call, whether the call is supported.
func documented(t *testing.T) map[string]map[string]bool {
	page, err := os.ReadFile(filepath.Join(product.Root(t), "docs", "compatibility.md"))
	require.NoError(t, err)
	protocols := map[string]map[string]bool{}
	for _, cells := range row.FindAllStringSubmatch(string(page), -1) {
		if protocols[cells[1]] == nil {
			protocols[cells[1]] = map[string]bool{}
		}
		protocols[cells[1]][cells[2]] = cells[3] == "supported"
	}
	return protocols
}

type port struct {
	protocol, address string
	token             *yarnpb.Token
}

// ports starts a cluster, and an application that has tokens for its ports.
func ports(t *testing.T) map[string]port {
	s := playtest.Start(t, cluster.Options{RM: cluster.Fairisle, Nodes: cluster.Nodes(1, cluster.Fairisle)})
	app, err := s.Submit(s.Context(), play.AppSpec{})
	require.NoError(t, err)
	report, err := app.Report(s.Context())
	require.NoError(t, err)

	rm := s.Cluster.RM
	am := yarn.AMClient{Client: rpc.NewClient(rm.SchedulerAddress, rpc.ClientOptions{Token: report.GetAmRmToken()})}
	defer am.Close()
	_, err = am.RegisterApplicationMaster(s.Context(), &yarnpb.RegisterApplicationMasterRequest{})
	require.NoError(t, err)
	request := &yarnpb.AllocateRequest{Ask: []*yarnpb.ResourceRequest{
		{ResourceName: new(yarn.AnyHost), NumContainers: new(int32(1)), Capability: yarnconv.ResourcePB(resource.Standard(), playtest.GB(1))},
	}}
	var reply *yarnpb.AllocateResponse
	s.Await("a token for the node", func() bool {
		reply, err = am.Allocate(s.Context(), request)
		require.NoError(t, err)
		request = &yarnpb.AllocateRequest{ResponseId: reply.ResponseId}
		return len(reply.GetNmTokens()) > 0
	})
	return map[string]port{
		"ApplicationClientProtocol":             {yarn.ClientProtocol, rm.ClientAddress, nil},
		"ApplicationMasterProtocol":             {yarn.AMProtocol, rm.SchedulerAddress, report.GetAmRmToken()},
		"ResourceTracker":                       {yarn.TrackerProtocol, rm.TrackerAddress, nil},
		"ResourceManagerAdministrationProtocol": {yarn.AdminProtocol, rm.AdminAddress, nil},
		"ContainerManagementProtocol":           {yarn.ContainersProtocol, s.Cluster.Nodes[0].ID, reply.GetNmTokens()[0].GetToken()},
	}
}

func TestEachCallIsServedOrRefusedAsListed(t *testing.T) {
	t.Parallel()
	protocols := documented(t)
	require.Len(t, protocols, 6) // HAServiceProtocol needs ZooKeeper, so conformance/ha makes its calls.
	for name, p := range ports(t) {
		client := rpc.NewClient(p.address, rpc.ClientOptions{User: "caller", Token: p.token})
		defer client.Close()
		require.NotEmpty(t, protocols[name])
		for call, supported := range protocols[name] {
			// An empty request may well be a bad one, but not an unknown one.
			_, err := rpc.Call(t.Context(), client, rpc.Method[*emptypb.Empty, *emptypb.Empty](p.protocol+"/"+call), &emptypb.Empty{})
			if err == nil {
				assert.True(t, supported, "%s is listed as refused", call)
				continue
			}
			var refusal *rpc.Error
			require.ErrorAs(t, err, &refusal, call)
			assert.Regexp(t, `^org\.apache\.hadoop\.yarn\.exceptions\.`, string(refusal.Class), "%s: stock clients may retry other classes", call)
			assert.NotContains(t, refusal.Message, "unknown method")
			byName := regexp.MustCompile(call + " is not supported|does not support " + call)
			assert.Equal(t, !supported, byName.MatchString(refusal.Message), "%s: %v", call, err)
		}
	}
}
