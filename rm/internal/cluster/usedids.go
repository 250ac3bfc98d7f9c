package cluster

import (
	"fmt"

	"github.com/fairisle/fairisle/internal/yarnid"
)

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

// checkFresh also refuses an id that a later ResourceManager could give out, since
// that one would know the keys of today's tokens and not which ids are used.
func (c *Cluster) checkFresh(id yarnid.App) error {
	switch {
	case c.usedIDs.has(id):
		return fmt.Errorf("the id %s has been used: ask for a new application", id)
	case id.Cluster > max(c.now.UnixMilli(), c.info.Started.UnixMilli()): // The clock may have been set back.
		return fmt.Errorf("the id %s is from the future: ask for a new application", id)
	}
	return nil
}
