// Package faults plays known faults of YARN and YuniKorn against a real
// ResourceManager process, over RPC, and watches its audit and its ledger
// throughout. The tests need no Java.
//
// BenchmarkPreemption plays contended workloads against both Hadoop's
// FairScheduler and Fairisle:
//
//	go test -tags conformance -run '^$' -bench Preemption -benchtime 3x -timeout 30m ./conformance/faults
package faults
