// Package parity gives Fairisle's ResourceManager and Hadoop's the same
// allocation files and applications, and compares the queues, limits, shares and
// placements that they make of them. Its tests need the build tag conformance.
package parity
