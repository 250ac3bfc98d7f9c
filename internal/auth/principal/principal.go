// Package principal turns the name that a caller gives into a user's name.
package principal

import "regexp"

var qualified = regexp.MustCompile(`^([^/@]+)(/[^/@]+)?@[^/@]+$`)

// ShortName returns alice for alice@REALM and for alice/host@REALM, as Hadoop
// does by default when security is off [HadoopKerberosName]. Such names are usual
// where logins come from a directory.
func ShortName(name string) string {
	if parts := qualified.FindStringSubmatch(name); parts != nil {
		return parts[1]
	}
	return name
}
