package cluster

import (
	"encoding/json"
	"fmt"
	"testing"
)

const rmPrefix = "yarn.resourcemanager."

func (c *Cluster) paired() bool { return c.options.Standby != "" }

func (c *Cluster) makePair(t testing.TB) {
	t.Helper()
	c.RMs = append(c.RMs, newResourceManager(t, c, c.options.Standby))
	for i, rm := range c.RMs {
		rm.ID = fmt.Sprint("rm", i+1)
		rm.name = rm.ID
	}
}

func (c *Cluster) pairSite() Site {
	if !c.paired() {
		return nil
	}
	site := Site{
		rmPrefix + "ha.enabled": "true", rmPrefix + "ha.rm-ids": "rm1,rm2", rmPrefix + "cluster-id": "pair",
		"yarn.client.failover-sleep-base-ms": "100", "yarn.client.failover-sleep-max-ms": "500",
	}
	for _, rm := range c.RMs {
		site[rmPrefix+"hostname."+rm.ID] = "127.0.0.1"
		for key, address := range map[string]string{
			"address": rm.ClientAddress, "scheduler.address": rm.SchedulerAddress, "resource-tracker.address": rm.TrackerAddress,
			"admin.address": rm.AdminAddress, "webapp.address": rm.WebAddress,
		} {
			site[rmPrefix+key], site[rmPrefix+key+"."+rm.ID] = Unset, address
		}
	}
	return site
}

// HAState returns ACTIVE or STANDBY, or "" if the ResourceManager does not say.
func (rm *ResourceManager) HAState() string {
	var info struct{ ClusterInfo struct{ HAState string } }
	reply, err := fetch(Request{URL: "http://" + rm.WebAddress + "/ws/v1/cluster/info"})
	if err != nil || json.Unmarshal([]byte(reply.Body), &info) != nil {
		return ""
	}
	return info.ClusterInfo.HAState
}

// AwaitActive waits until one of a pair is active, and makes it the one that the cluster's methods ask.
func (c *Cluster) AwaitActive(t testing.TB, rm *ResourceManager) {
	t.Helper()
	c.Await(t, rm.ID+" to be active", func() bool { return rm.HAState() == "ACTIVE" })
	c.RM = rm
}
