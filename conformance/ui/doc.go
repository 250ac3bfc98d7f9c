// Package ui tests the web UI in Chromium, which must be on the path.
package ui
