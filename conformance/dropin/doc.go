// Package dropin shows that a site can swap its ResourceManager, its
// NodeManagers or both, and keep its jobs: stock MapReduce, Spark, Flink,
// DistributedShell and `yarn logs` run against each mix of daemons, and nodes
// fail, leave and restart under them.
//
// The tests need the build tag conformance. The slow ones also need
// FAIRISLE_CONFORMANCE=full.
package dropin
