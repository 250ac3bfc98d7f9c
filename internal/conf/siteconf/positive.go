package siteconf

import "time"

// PositiveDuration is Duration for a time that must be above zero.
func (r *Reader) PositiveDuration(key string, unit time.Duration) time.Duration {
	d := r.Duration(key, unit)
	if d <= 0 {
		r.Failf(key, "must be positive")
	}
	return d
}
