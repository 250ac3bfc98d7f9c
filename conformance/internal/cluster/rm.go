package cluster

import (
	"net/http"
	"testing"

	"github.com/fairisle/fairisle/conformance/internal/proc"
	"github.com/fairisle/fairisle/conformance/internal/product"
)

// ResourceManager is a cluster's ResourceManager.
type ResourceManager struct {
	daemon
	// Kind may be changed between a stop and the next start.
	Kind Kind
	// Each address is host:port, and stays the same over restarts.
	ClientAddress, SchedulerAddress, TrackerAddress, AdminAddress, WebAddress string
}

func newResourceManager(t testing.TB, c *Cluster, kind Kind) *ResourceManager {
	t.Helper()
	return &ResourceManager{
		daemon:           daemon{cluster: c, name: "rm"},
		Kind:             kind,
		ClientAddress:    loopback(FreePort(t)),
		SchedulerAddress: loopback(FreePort(t)),
		TrackerAddress:   loopback(FreePort(t)),
		AdminAddress:     loopback(FreePort(t)),
		WebAddress:       loopback(FreePort(t)),
	}
}

// Start starts the ResourceManager and returns once it can schedule.
func (rm *ResourceManager) Start(t testing.TB) {
	t.Helper()
	c := rm.cluster
	if rm.Kind == Fairisle {
		rm.run(t, proc.Command{Args: []string{product.Fairisle(t), "rm", "--conf", c.Conf}})
		c.Await(t, "/readyz", func() bool { return answers(c.URL("/readyz")) })
		return
	}
	rm.run(t, c.Java(t, c.Conf, nil, "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager"))
	c.Await(t, "the ResourceManager's ports", func() bool {
		return listening(rm.ClientAddress) && listening(rm.SchedulerAddress) && listening(rm.TrackerAddress) &&
			listening(rm.AdminAddress) && answers(c.URL("/ws/v1/cluster/info"))
	})
}

func answers(url string) bool {
	reply, err := fetch(Request{URL: url})
	return err == nil && reply.Status == http.StatusOK
}
