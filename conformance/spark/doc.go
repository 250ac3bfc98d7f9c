// Package spark holds the conformance tests that run unmodified Spark applications.
package spark
