package fairsched

import (
	"fmt"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// Resize asks for a container to have another size. Shrinking happens at once.
// Growing is an ask for the difference on the container's own node, and waits
// its turn like any other; a later call replaces it.
func (s *Scheduler) Resize(id ContainerID, size resource.Vector) error {
	c := s.containers.Find(id)
	if c == nil || c.state == uncollected || c.state == stopping {
		return fmt.Errorf("%s: %w", id, ErrNotFound)
	}
	app, err := s.apps.Live(id.Attempt.App)
	if err != nil {
		return err
	}
	if c.preempting {
		return fmt.Errorf("%s is being preempted and cannot be resized", id)
	}
	if size, err = s.settings.checkSize(app.queue.path(), size); err != nil {
		return err
	}
	switch {
	case size.FitsIn(*c.size):
		s.containers.applySize(c, size)
	case c.size.FitsIn(size):
		s.containers.cancelGrowth(c)
		c.growth = s.asks.Add(c.account, GrowthAsk, AskKey{RequestID: int64(s.nextSerial())}, size.Minus(*c.size))
		c.growth.grows = c
		s.asks.SetPending(c.growth, 1)
	default:
		return fmt.Errorf("%w: %s cannot go from %s to %s, growing in one resource and shrinking in another",
			ErrInvalidAsk, id, s.settings.Types.Format(*c.size), s.settings.Types.Format(size))
	}
	return nil
}

func (cs *containerSet) applySize(c *container, size resource.Vector) {
	cs.cancelGrowth(c)
	cs.change(c, func() { c.size = &size })
	cs.decide(Resized, c, nil)
}

func (cs *containerSet) cancelGrowth(c *container) {
	if c.growth != nil {
		cs.asks.Remove(c.growth)
	}
}

// forgetGrowth is for when the ask of its increase has gone.
func (c *container) forgetGrowth() { c.growth = nil }
