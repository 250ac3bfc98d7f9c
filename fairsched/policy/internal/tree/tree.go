// Package tree walks the declared queues of either policy.
package tree

import "iter"

// All yields the root and its descendants, each parent before its children.
func All[Q any](root Q, children func(Q) []Q) iter.Seq[Q] {
	return func(yield func(Q) bool) { walk(root, children, yield) }
}

func walk[Q any](q Q, children func(Q) []Q, yield func(Q) bool) bool {
	if !yield(q) {
		return false
	}
	for _, child := range children(q) {
		if !walk(child, children, yield) {
			return false
		}
	}
	return true
}
