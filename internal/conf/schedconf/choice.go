package schedconf

import (
	"github.com/fairisle/fairisle/internal/conf/capacitysource"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
)

// Policy is a queue policy, by the name of the Hadoop scheduler that it stands for.
type Policy string

// The queue policies.
const (
	Fair     Policy = "FairScheduler"
	Capacity Policy = "CapacityScheduler"
)

// Class is the value of yarn.resourcemanager.scheduler.class that names the policy.
func (p Policy) Class() string {
	const schedulers = "org.apache.hadoop.yarn.server.resourcemanager.scheduler."
	if p == Capacity {
		return schedulers + "capacity." + string(p)
	}
	return schedulers + "fair." + string(p)
}

// Choice is the policy that a site runs.
type Choice struct {
	Policy Policy
	// Named is false if the site leaves it to the files that it has.
	Named bool
}

// Choose returns an error if the site names a scheduler that has no policy here.
func Choose(conf *siteconf.Conf) (Choice, error) {
	switch class := conf.Get(keys.SchedulerClass); {
	case class == Fair.Class():
		return Choice{Fair, true}, nil
	case class == Capacity.Class():
		return Choice{Capacity, true}, nil
	case class != "":
		return Choice{}, conf.Errorf(keys.SchedulerClass, "%.200s is not supported; name %s or %s", class, Capacity.Class(), Fair.Class())
	case capacitysource.Locate(conf) != "":
		return Choice{Policy: Capacity}, nil
	}
	return Choice{Policy: Fair}, nil
}

// Why gives the reason for the choice, as a clause.
func (c Choice) Why() string {
	switch key := keys.SchedulerClass.Name(); {
	case c.Named:
		return key + " names it"
	case c.Policy == Capacity:
		return key + " is not set, and there is a capacity-scheduler.xml"
	default:
		return key + " is not set, and there is no capacity-scheduler.xml"
	}
}
