package rm

import "github.com/fairisle/fairisle/rm/internal/cluster"

// HoldScheduler keeps the cluster's lock until release is closed.
func (r *ResourceManager) HoldScheduler(release <-chan struct{}) {
	r.terms.term.Load().cluster.Admin().UpdatePolicy(func(*cluster.Policy) { <-release })
}

// Served lists the RPC methods that are not refused to all, as "protocol/name", and
// the web port's routes.
func (r *ResourceManager) Served() (methods, routes []string) {
	t := r.terms.term.Load()
	for _, server := range append(t.servers[:len(t.servers):len(t.servers)], r.admin) {
		for _, m := range server.Methods() {
			if m.Refusal == nil {
				methods = append(methods, m.Protocol+"/"+m.Name)
			}
		}
	}
	return methods, t.web.Routes
}
