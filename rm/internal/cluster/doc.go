// Package cluster is the ResourceManager's state: its applications, attempts,
// containers and nodes, and the scheduler that places them. The RPC services
// and the web server are translations of the methods of [Cluster].
//
// # One lock
//
// A command takes the lock, tells the scheduler what happened, lets it place
// containers, carries out its decisions and unlocks. So an ask that fits is
// granted within the call that made it. Whatever may be slow (looking up groups
// and racks, signing, encoding, logging, calling nodes) happens before or after. Readers
// take the lock for one small copy at a time. A panic under the lock ends the
// process, so it is always released by a deferred call; see lock.go.
//
// # Time
//
// The clock is injected. Everything that happens because time has passed
// happens in [Cluster.Tick], which [Cluster.Run] calls from a single timer.
//
// # Durability
//
// journal.go keeps the store in step. A command from a user or an AM returns
// once its change is stored, an AM is launched once its attempt is, and
// heartbeats never wait. recover.go reads the store back.
//
// # Lifecycles
//
// states.go holds the four state machines, and transition.go the only functions
// that move them. A container is tracked here from the moment that it is
// handed to its AM. It belongs to its application until the application is
// told of its end, and to its node until the node confirms that end, so its
// space comes back even if the application has long been forgotten.
package cluster
