// Package calls keeps the list of RPCs in docs/compatibility.md true.
package calls
