package model

import (
	"fmt"
	"time"
)

const expiryLayout = "2006-01-02T15:04:05.000-0700"

// FormatExpiry writes the end of a lifetime as Hadoop does.
func FormatExpiry(at time.Time) string {
	if at.IsZero() {
		return "UNLIMITED"
	}
	return at.Format(expiryLayout)
}

// ParseExpiry reads Hadoop's form of ISO 8601, and also RFC 3339's.
func ParseExpiry(text string) (time.Time, error) {
	for _, layout := range []string{expiryLayout, time.RFC3339} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("the expiry time %q is not in the ISO 8601 format yyyy-MM-dd'T'HH:mm:ss.SSSZ", text)
}

// Millis is a time as Hadoop reports it: since the epoch, and 0 for one that has not come.
func Millis(t time.Time) int64 { return max(t.UnixMilli(), 0) }
