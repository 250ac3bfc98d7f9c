package capacity

import (
	"fmt"
	"math"
	"time"

	"github.com/fairisle/fairisle/fairsched/policy"
)

// Admit applies the limits on applications, and settles the priority and the lifetime.
func (q *Queue) Admit(s policy.Submission) (policy.Terms, error) {
	if err := q.checkCounts(&s); err != nil {
		return policy.Terms{}, err
	}
	priority, err := q.priorityOf(&s)
	if err != nil {
		return policy.Terms{}, err
	}
	lifetime := s.Lifetime
	if lifetime <= 0 {
		lifetime = seconds(q.DefaultLifetime)
	}
	if most := seconds(q.MaxLifetime); most > 0 {
		lifetime = min(lifetime, most)
	}
	return policy.Terms{Priority: priority, Lifetime: lifetime}, nil
}

func seconds(n int64) time.Duration {
	return time.Duration(min(max(n, 0), math.MaxInt64/int64(time.Second))) * time.Second
}

func (q *Queue) checkCounts(s *policy.Submission) error {
	limit, perUser := q.ApplicationLimits(s.Portion)
	if q.Creation == DynamicLegacy {
		// Hadoop shows these limits but does not apply them, because the leaf may be waiting for a guarantee.
		limit, perUser = policy.UnlimitedApps, policy.UnlimitedApps
	}
	switch {
	case s.Apps >= limit:
		return fmt.Errorf("queue %s already has %d applications, and %s", q.Name, s.Apps, q.limitOrigin(limit))
	case s.UserApps >= perUser:
		return fmt.Errorf("user %s already has %d applications in queue %s, and may have %d: its minimum-user-limit-percent is %v, its user-limit-factor is %v, and %s",
			s.User, s.UserApps, q.Name, perUser, q.UserLimitPercent, q.UserLimitFactor, q.limitOrigin(limit))
	case s.ClusterApps >= q.config.MaxApplications:
		return fmt.Errorf("the cluster already has %d applications, and %smaximum-applications is %d", s.ClusterApps, Prefix, q.config.MaxApplications)
	}
	return nil
}

func (q *Queue) limitOrigin(limit int) string {
	key, base := q.config.baseApplications()
	switch {
	case q.MaxApplications >= 0:
		return fmt.Sprintf("maximum-applications of %s is %d", q.Name, limit)
	case limit == base:
		return fmt.Sprintf("%s%s is %d", Prefix, key, base)
	}
	return fmt.Sprintf("maximum-applications of %s comes to %d, its guarantee's part of %s%s (%d)", q.Name, limit, Prefix, key, base)
}

func (c *Config) baseApplications() (key string, limit int) {
	if c.QueueMaxApplications > 0 && c.QueueMaxApplications <= c.MaxApplications {
		return "global-queue-max-application", c.QueueMaxApplications
	}
	return "maximum-applications", c.MaxApplications
}

// ApplicationLimits returns how many applications a leaf takes, in all and from one user.
// portion is its largest in any partition. Unless that is positive, the configuration alone
// decides, so that no application is refused because nodes have yet to register.
func (q *Queue) ApplicationLimits(portion float64) (limit, perUser int) {
	if limit = q.MaxApplications; limit < 0 {
		_, limit = q.config.baseApplications()
		if q.config.QueueMaxApplications <= 0 || q.IsAbsolute() {
			part := float32(portion)
			if part <= 0 {
				part = q.nominalPortion
			}
			limit = scaled(limit, float32(limit)*part)
		}
	}
	if q.UserLimitFactor == -1 || limit == policy.UnlimitedApps {
		return limit, limit
	}
	return limit, scaled(limit, float32(limit)*(q.UserLimitPercent/100)*q.UserLimitFactor)
}

// scaled rounds a product down, to at most the limit that it came from.
func scaled(limit int, product float32) int {
	return int(max(min(float64(product), float64(limit)), 0))
}

// spreadNominalPortion hands the queue's portion of a label down to its descendants. Absolute
// amounts are no known part of an unknown cluster, so there each child may have it all.
func (q *Queue) spreadNominalPortion(label string, portion float32) {
	q.nominalPortion = max(q.nominalPortion, portion)
	var weights, percents float32
	for _, child := range q.Children {
		if on := child.Capacities[label]; on != nil && on.Guarantee.Form == Weight {
			weights += float32(on.Guarantee.Value())
		} else if on != nil {
			percents += on.Guarantee.Fraction()
		}
	}
	for _, child := range q.Children {
		on := child.Capacities[label]
		if on == nil || on.Guarantee.Value() == 0 {
			continue
		}
		part := float32(1)
		switch on.Guarantee.Form {
		case Percent:
			part = on.Guarantee.Fraction()
		case Weight:
			part = float32(on.Guarantee.Value()) / weights * max(1-percents, 0)
		}
		child.spreadNominalPortion(label, part*portion)
	}
}
