// Package ha tests ResourceManagers on a real ZooKeeper: a pair of ours, one of
// ours beside one of Hadoop's, and the store when ZooKeeper or a record fails.
package ha
