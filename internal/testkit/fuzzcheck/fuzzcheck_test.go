package fuzzcheck_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/internal/testkit/fuzzcheck"
)

type verdict struct {
	testing.TB
	failed bool
}

func (v *verdict) Fatalf(string, ...any) { v.failed = true }

func TestTheAllowanceGrowsWithTheInput(t *testing.T) {
	for size, fails := range map[int]bool{10: true, 1 << 20: false} {
		v := &verdict{TB: t}
		fuzzcheck.Bounded(v, size, 16, func() { assert.NotEmpty(t, bytes.Repeat([]byte{1}, 8<<20)) })
		assert.Equal(t, fails, v.failed)
	}
}
