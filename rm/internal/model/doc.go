// Package model holds the plain types that the ResourceManager's packages share:
// the states of applications, attempts, containers and nodes, the reports on them,
// and the kinds of error. It has no state and no lock.
//
// A report is a copy. The slices in it may be shared and must not be changed. A zero
// time means "not yet".
package model
