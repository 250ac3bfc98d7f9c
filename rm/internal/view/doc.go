// Package view answers those who read the cluster: the client protocol, REST, the
// web UI and the metrics.
//
// At the end of each command the cluster's writer publishes, in a [Catalog], a new
// immutable [App] for each application that the command has changed. So a client reads
// its own write, and a heartbeat or an allocate call that changes no lifecycle
// publishes nothing. A [Reader] looks up, filters and checks ACLs on those records and
// on the history, without the writer's lock. For an application that has ended, that
// is the whole answer.
//
// Usage, shares and reasons for waiting change with every step of the scheduler, and
// are not published. A reader gets them by short questions to the writer, which
// [Live] and [Writer] list.
package view
