// Package outcomes plays whole jobs over RPC against Fairisle and against Hadoop's
// FairScheduler, and measures what their users would see. docs/outcomes.md has the
// method and the figures.
package outcomes
