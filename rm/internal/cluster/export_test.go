package cluster

// TrackedContainers counts the container records that nodes hold.
func (c *Cluster) TrackedContainers() (n int) {
	for _, node := range c.nodes {
		n += node.containers.count
	}
	return n
}

// Deadlines counts the deadlines that are set.
func (c *Cluster) Deadlines() int { return len(c.deadlines) }

// Snapshot does the part of an audit that holds the lock.
func (c *Cluster) Snapshot() { c.sched.Snapshot() }
