package siteconf

import "github.com/fairisle/fairisle/internal/conf/keys"

// ResourceManagers reads one of the ResourceManager's addresses, such as
// yarn.resourcemanager.webapp.address. With high availability there is one for each
// of ha.rm-ids, in that order.
func (r *Reader) ResourceManagers(key keys.Address) []string {
	if !r.Bool(keys.HAEnabled) {
		return []string{r.Address(key)}
	}
	var addresses []string
	for _, id := range r.List(keys.HAIDs) {
		var own keys.Key = key.ForID(id)
		if r.Get(own) == "" {
			own = keys.RMHostnameByID.For(id)
		}
		if r.Get(own) == "" {
			r.Failf(key.ForID(id), "neither this nor %s is set", own)
			addresses = append(addresses, "")
			continue
		}
		addresses = append(addresses, r.address(own, key))
	}
	if len(addresses) == 0 {
		r.Failf(keys.HAIDs, "HA is on, but no ResourceManager is named")
	}
	return addresses
}
