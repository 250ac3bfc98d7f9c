// Package capacity gives Fairisle's ResourceManager and Hadoop's CapacityScheduler the same
// capacity-scheduler.xml and workloads, and compares where the containers end up and what each
// reports. It also runs real jobs under that file. Its tests need the build tag conformance.
package capacity
