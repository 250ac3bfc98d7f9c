package allocfile

import "cmp"

// Tags at the top level.
const (
	tagQueue               = "queue"
	tagUser                = "user"
	tagPlacement           = "queuePlacementPolicy"
	tagDefaultMax          = "queueMaxResourcesDefault"
	tagDefaultMaxApps      = "queueMaxAppsDefault"
	tagDefaultUserMaxApps  = "userMaxAppsDefault"
	tagDefaultMaxAMShare   = "queueMaxAMShareDefault"
	tagDefaultPolicy       = "defaultQueueSchedulingPolicy"
	tagDefaultMinTimeout   = "defaultMinSharePreemptionTimeout"
	tagDefaultFairTimeout  = "defaultFairSharePreemptionTimeout"
	tagDefaultFairFraction = "defaultFairSharePreemptionThreshold"
)

// Tags in a queue.
const (
	tagMin          = "minResources"
	tagMax          = "maxResources"
	tagMaxChild     = "maxChildResources"
	tagMaxContainer = "maxContainerAllocation"
	tagMaxApps      = "maxRunningApps"
	tagMaxAMShare   = "maxAMShare"
	tagWeight       = "weight"
	tagPolicy       = "schedulingPolicy"
	tagMinTimeout   = "minSharePreemptionTimeout"
	tagFairTimeout  = "fairSharePreemptionTimeout"
	tagFairFraction = "fairSharePreemptionThreshold"
	tagPreemptable  = "allowPreemptionFrom"
	tagSubmit       = "aclSubmitApps"
	tagAdminister   = "aclAdministerApps"
	tagLabels       = "accessibleNodeLabels"
	tagReservation  = "reservation"
)

// The settings of Hadoop's reservation system, which books capacity ahead of time.
var (
	reservationClassTags = []string{"reservation-agent", "reservation-policy", "reservation-planner"}
	reservationACLTags   = []string{"aclSubmitReservations", "aclListReservations", "aclAdministerReservations"}
)

var topLevelTags = append([]string{
	tagQueue, tagUser, tagPlacement, tagDefaultMax, tagDefaultMaxApps, tagDefaultUserMaxApps, tagDefaultMaxAMShare,
	tagDefaultPolicy, tagDefaultMinTimeout, tagDefaultFairTimeout, tagDefaultFairFraction, tagFairTimeout,
}, reservationClassTags...)

var queueTags = append([]string{
	tagQueue, tagMin, tagMax, tagMaxChild, tagMaxContainer, tagMaxApps, tagMaxAMShare, tagWeight, tagPolicy, tagMinTimeout,
	tagFairTimeout, tagFairFraction, tagPreemptable, tagSubmit, tagAdminister, tagLabels, tagReservation,
}, reservationACLTags...)

// defaultTagOf names the top-level tag that gives a queue's setting its default.
var defaultTagOf = map[string]string{
	tagMax:          tagDefaultMax,
	tagMaxApps:      tagDefaultMaxApps,
	tagMaxAMShare:   tagDefaultMaxAMShare,
	tagPolicy:       tagDefaultPolicy,
	tagMinTimeout:   tagDefaultMinTimeout,
	tagFairTimeout:  tagDefaultFairTimeout,
	tagFairFraction: tagDefaultFairFraction,
}

// oldTags maps the old spellings that Hadoop still reads to the present ones.
var oldTags = map[string]string{"pool": tagQueue, "schedulingMode": tagPolicy, "defaultQueueSchedulingMode": tagDefaultPolicy}

func currentTag(tag string) string { return cmp.Or(oldTags[tag], tag) }
