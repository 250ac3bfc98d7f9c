// Package https tests the web ports with HTTPS and SPNEGO on, against a real KDC,
// stores that keytool has made, curl and Hadoop's own client.
package https
