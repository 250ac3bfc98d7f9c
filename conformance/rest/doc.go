// Package rest checks the ResourceManager's web port from outside. It brings
// Hadoop's ResourceManager and Fairisle's to the same state and compares their
// replies, and it drives Fairisle's with stock clients and a real Spark UI.
package rest
