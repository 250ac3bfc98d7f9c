// Package brokennode runs real jobs on a cluster in which one node looks healthy
// and fails every container at once.
package brokennode
