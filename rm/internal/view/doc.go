// Package view answers those who read the cluster: the client protocol, REST, JMX, the
// web UI and the metrics.
//
// At the end of each command the cluster's writer brings [Published] up to date with what
// the command has changed, so a client reads its own write. A [Reader] looks up, filters
// and checks ACLs on that copy and on the history, without the writer's lock.
//
// What changes seldom is an immutable record, such as [App], which the writer replaces.
// What changes with each container is overwritten in place, so that it makes no garbage,
// under a mutex that a reader holds only while it copies: see [Cell].
//
// [Questions] lists what is not published, because the scheduler must work it out.
package view
