// Package am holds the conformance tests of ApplicationMasters written on Hadoop's AMRMClient
// and NMClient. The programs, in testdata, print what they see; the tests judge it.
package am
