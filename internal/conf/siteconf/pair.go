package siteconf

const rmPrefix = "yarn.resourcemanager."

// ResourceManagers reads one of the ResourceManager's addresses, such as
// yarn.resourcemanager.webapp.address. With high availability there is one for each
// of ha.rm-ids, in that order.
func (r *Reader) ResourceManagers(key string) []string {
	if !r.Bool(rmPrefix + "ha.enabled") {
		return []string{r.Address(key)}
	}
	var addresses []string
	for _, id := range r.List(rmPrefix + "ha.rm-ids") {
		own := key + "." + id
		if r.Get(own) == "" {
			own = rmPrefix + "hostname." + id
		}
		if r.Get(own) == "" {
			r.Failf(key+"."+id, "neither this nor %s is set", own)
			addresses = append(addresses, "")
			continue
		}
		addresses = append(addresses, r.address(own, key))
	}
	if len(addresses) == 0 {
		r.Failf(rmPrefix+"ha.rm-ids", "HA is on, but no ResourceManager is named")
	}
	return addresses
}
