package cluster

// Operator returns the user as whom the ResourceManager has logged in.
func (c *Cluster) Operator() string { return c.opts.Policy.Operator }
