// Package commands holds the conformance tests of Hadoop's own command-line clients: the yarn
// command, rmadmin and DistributedShell.
package commands
