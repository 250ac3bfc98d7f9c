//go:build conformance

package faults

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/internal/restapi"
)

type ledger []restapi.Reservation

// check judges the ledger from outside, without trusting the audit.
func (l ledger) check(t *testing.T) {
	t.Helper()
	victims := map[string]bool{}
	for _, r := range l {
		require.NotEmpty(t, r.Claims, "nobody owns %+v", r)
		require.Positive(t, r.Deadline, "no deadline in %+v", r)
		if r.Kind != "preemption" {
			continue
		}
		sum := restapi.Resources{}
		for _, victim := range r.Victims {
			require.False(t, victims[victim.Container], "%s is a victim twice in %+v", victim.Container, l)
			victims[victim.Container] = true
			for name, amount := range victim.Size {
				sum[name] += amount
			}
		}
		for name, amount := range r.Size {
			require.Equal(t, sum[name], amount, "the %s of %+v is not that of its victims", name, r)
		}
	}
}

func (l ledger) where(keep func(restapi.Reservation) bool) ledger {
	return slices.DeleteFunc(slices.Clone(l), func(r restapi.Reservation) bool { return !keep(r) })
}

func (l ledger) ofKind(kind string) ledger {
	return l.where(func(r restapi.Reservation) bool { return r.Kind == kind })
}

func (l ledger) of(app *play.App) ledger {
	return l.where(func(r restapi.Reservation) bool {
		return slices.ContainsFunc(r.Claims, func(c restapi.Claim) bool { return c.Application == app.ID.String() })
	})
}

func (l ledger) heldMB() (sum int) {
	for _, r := range l {
		sum += int(r.Held[restapi.Memory])
	}
	return sum
}
