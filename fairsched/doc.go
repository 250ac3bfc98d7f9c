// Package fairsched is Fairisle's scheduler: a deterministic state machine with
// no goroutine, lock, clock or I/O of its own.
//
// # Driving it
//
// One owner calls [Scheduler.Advance] with the time, then any number of event
// methods (a node joined, an application changed its asks, a container exited),
// then [Scheduler.Step], which places containers and returns the decisions to
// carry out. [Scheduler.NextWake] says when to do so again even if nothing
// happens. The same calls give the same decisions.
//
// # Its parts
//
// A file's prefix names the part that it belongs to: queue, node, failure, app, ask,
// container, place, ledger, preempt, gang or view. The files named account hold the running
// totals. Each part writes only its own fields; engine.go states the rules.
//
// What depends on the kind of scheduler that a site has configured is behind the
// interfaces of package policy. The scheduler returns facts, and package explain puts
// them into words.
//
// # Vocabulary
//
// An ask is what an application wants under one key: a size, and a count of
// pending units. A shape is a size that some ask has. A partition is the set of
// nodes with one label; it has its own tree of accounts, one for each queue and
// application, which hold usage, demand and share.
//
// A reservation is a record in the ledger: node space that is spoken for but
// runs nothing. It belongs to its claims, each one pending unit of an ask. A
// wait reservation gathers free space for a large ask, a queue-wait reservation
// room under a queue's limits, a preemption reservation the space of its victims,
// and a placeholder keeps a gang member's place. Every reservation ends in
// ledger.End.
//
// An application is stalled while it has its AM, wants a task and has none.
//
// [Scheduler.Audit] hands a copy of the state to a checker that recomputes
// every total from the containers and reservations themselves.
// [Scheduler.Explain] says why an application waits, and [Scheduler.Forecast]
// what a reload would do.
package fairsched
