package cluster

import "github.com/fairisle/fairisle/internal/yarnid"

// usedIDs are those of the applications that have been forgotten, at a bit each.
// The tokens of an AM name only its attempt. If an id could be used twice, its
// first user could act as the AM of the second, and so run containers as them.
type usedIDs map[yarnid.App]uint64

func bitOf(id yarnid.App) (word yarnid.App, bit uint64) {
	return yarnid.App{Cluster: id.Cluster, Seq: id.Seq >> 6}, 1 << (id.Seq & 63)
}

func (s usedIDs) add(id yarnid.App) {
	word, bit := bitOf(id)
	s[word] |= bit
}

func (s usedIDs) has(id yarnid.App) bool {
	word, bit := bitOf(id)
	return s[word]&bit != 0
}
