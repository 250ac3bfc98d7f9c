// Package reference holds the test that keeps docs/configuration.md in step with
// the keys that the product reads.
package reference
