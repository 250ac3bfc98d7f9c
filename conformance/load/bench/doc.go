// Package bench has no code. Its benchmarks put Fairisle's ResourceManager and
// Hadoop's under the load generator; docs/contributing/benchmarks.md says how to run them.
package bench
