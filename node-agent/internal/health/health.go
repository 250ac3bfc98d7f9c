package health

import "strings"

// Check is anything that has a say in the node's health.
type Check interface {
	Status() (healthy bool, report string)
}

// Checks is healthy when all its members are.
type Checks []Check

// Status joins the members' reports.
func (c Checks) Status() (healthy bool, report string) {
	healthy = true
	var reports []string
	for _, check := range c {
		ok, text := check.Status()
		healthy = healthy && ok
		if text != "" {
			reports = append(reports, text)
		}
	}
	return healthy, strings.Join(reports, "; ")
}
