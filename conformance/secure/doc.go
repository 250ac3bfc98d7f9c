// Package secure runs clusters with Kerberos on, against a real MIT KDC.
package secure
