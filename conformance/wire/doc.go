// Package wire tests the wire itself: that our messages are Hadoop's, and that
// a ResourceManager refuses bad connections clearly and goes on serving others.
package wire
