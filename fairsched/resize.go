package fairsched

import (
	"fmt"

	"github.com/fairisle/fairisle/fairsched/resource"
)

// Resize asks for a container to have another size. Shrinking happens at once.
// Growing is an ask for the difference on the container's own node, and waits
// its turn like any other; a later call replaces it.
func (s *Scheduler) Resize(id ContainerID, size resource.Vector) error {
	c := s.container(id)
	if c == nil || c.state == uncollected || c.state == stopping {
		return fmt.Errorf("%s: %w", id, ErrNotFound)
	}
	app, err := s.liveApp(id.Attempt.App)
	if err != nil {
		return err
	}
	if c.preempting {
		return fmt.Errorf("%s is being preempted and cannot be resized", id)
	}
	if size, err = s.checkSize(app.queue.path(), size); err != nil {
		return err
	}
	switch {
	case size.FitsIn(*c.size):
		s.applySize(c, size)
	case c.size.FitsIn(size):
		s.cancelGrowth(c)
		c.growth = s.newAsk(c.account, GrowthAsk, AskKey{RequestID: int64(s.nextSerial())}, size.Minus(*c.size))
		c.growth.grows = c
		s.setPending(c.growth, 1)
	default:
		return fmt.Errorf("%w: %s cannot go from %s to %s, growing in one resource and shrinking in another",
			ErrInvalidAsk, id, s.settings.Types.Format(*c.size), s.settings.Types.Format(size))
	}
	return nil
}

func (s *Scheduler) applySize(c *container, size resource.Vector) {
	s.cancelGrowth(c)
	s.change(c, func() { c.size = &size })
	s.decide(Resized, c)
}

func (s *Scheduler) cancelGrowth(c *container) {
	if c.growth != nil {
		s.removeAsk(c.growth)
	}
}
