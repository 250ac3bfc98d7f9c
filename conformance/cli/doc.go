// Package cli tests the fairisle command where that takes Hadoop or a build:
// against Hadoop's daemons, under Hadoop's clients, and freshly installed.
package cli
