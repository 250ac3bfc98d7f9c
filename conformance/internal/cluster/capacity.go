package cluster

import (
	"strings"
	"testing"
)

const capacityFile = "capacity-scheduler.xml"

// WriteCapacity replaces capacity-scheduler.xml. A key that does not start with "yarn." gets
// "yarn.scheduler.capacity." in front.
func (c *Cluster) WriteCapacity(t testing.TB, site Site) {
	t.Helper()
	c.options.Capacity = site
	c.WriteFile(t, capacityFile, capacityXML(site))
}

func capacityXML(site Site) string {
	full := Site{}
	for key, value := range site {
		if !strings.HasPrefix(key, "yarn.") {
			key = "yarn.scheduler.capacity." + key
		}
		full[key] = value
	}
	return siteXML(full)
}

// capacitySite takes back the harness's choice of FairScheduler.
func (c *Cluster) capacitySite() Site {
	if c.options.Capacity == nil {
		return nil
	}
	return Site{
		"yarn.resourcemanager.scheduler.class":               Unset,
		"yarn.scheduler.fair.allocation.file":                Unset,
		"yarn.scheduler.fair.user-as-default-queue":          Unset,
		"yarn.resource-types.memory-mb.increment-allocation": Unset,
	}
}
