// Package restart kills the ResourceManager under running work, and fills its
// disk, and checks that nothing which it had acknowledged is lost.
package restart
