package settings

import (
	"time"

	"github.com/fairisle/fairisle/rm/internal/auth/delegation"
	"github.com/fairisle/fairisle/rm/internal/auth/renewer"
	"github.com/fairisle/fairisle/rm/internal/cluster"
)

func (r reader) delegation() delegation.Settings {
	return delegation.Settings{
		KeyInterval:   r.positive(rm+"delegation.key.update-interval", time.Millisecond),
		RenewInterval: r.positive(rm+"delegation.token.renew-interval", time.Millisecond),
		MaxLifetime:   r.positive(rm+"delegation.token.max-lifetime", time.Millisecond),
		PerUser:       r.atLeast("fairisle.limits.delegation-tokens-per-user", 1),
	}
}

func (r reader) renewal() renewer.Settings {
	return renewer.Settings{
		Timeout:      r.positive(rm+"delegation-token-renewer.thread-timeout", time.Millisecond),
		AlwaysCancel: r.Bool(rm + "delegation-token.always-cancel"),
	}
}

func (r reader) limits() cluster.Limits {
	return cluster.Limits{
		AppsPerUser:   r.atLeast("fairisle.limits.applications-per-user", 1),
		AsksPerApp:    r.atLeast("fairisle.limits.asks-per-application", 1),
		MaxSubmission: r.atLeast(cluster.SubmissionBytesKey, 1),
		UserBytes:     r.bytes(cluster.UserBytesKey),
	}
}

// bytes reads a size, which may be beyond 32 bits.
func (r reader) bytes(key string) int {
	n := r.Int64(key)
	if n < 1 {
		r.Failf(key, "must be at least 1")
	}
	return int(n)
}
