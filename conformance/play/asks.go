package play

import (
	"maps"
	"slices"

	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// Ask is a demand for containers of one size.
type Ask struct {
	// Priority and RequestID are the ask's key. Asks of different sizes need
	// different keys.
	Priority  int32
	RequestID int64
	Size      resource.Vector
	// Count is how many more containers are wanted. Zero cancels.
	Count int
	// Places are preferred hosts and racks. With Strict, nothing else will do.
	Places []string
	Strict bool
	// Preferred says how many of the containers prefer each further host or rack,
	// as MapReduce does. A place that is no longer wanted needs a zero.
	Preferred map[string]int
	Label     string
}

type askKey struct {
	priority int32
	id       int64
}

func (ask Ask) key() askKey { return askKey{ask.Priority, ask.RequestID} }

// Ask replaces the ask of the same key. Like Release and Blacklist, it takes
// effect with the AM's next call, which it brings forward.
func (a *App) Ask(ask Ask) {
	a.change(func(b *book) {
		b.asks[ask.key()] = &ask
		b.resend(ask.key())
	})
}

// Release gives containers back. They are not asked for again.
func (a *App) Release(ids ...yarnid.Container) {
	a.change(func(b *book) {
		for _, id := range ids {
			b.release(id)
		}
	})
}

// Blacklist refuses hosts or racks.
func (a *App) Blacklist(places ...string) {
	a.change(func(b *book) { b.blacklist, b.blacklistChanged = append(b.blacklist, places...), true })
}

func (a *App) change(edit func(*book)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	edit(&a.book)
	a.hurry()
}

func (b *book) resend(key askKey) {
	if !slices.Contains(b.changed, key) {
		b.changed = append(b.changed, key)
	}
}

func (b *book) release(id yarnid.Container) {
	b.releases = append(b.releases, yarnconv.ContainerPB(id))
	b.releasing[id] = true
	if c := b.live[id]; c != nil {
		c.Released = true
	}
}

// resendAll prepares for a ResourceManager that has forgotten everything.
func (b *book) resendAll() {
	b.resynced, b.blacklistChanged, b.releases = true, true, nil
	for key := range b.asks {
		b.resend(key)
	}
	for id := range b.releasing {
		b.release(id)
	}
}

// changes takes what has not been sent yet.
func (a *App) changes() *yarnpb.AllocateRequest {
	a.mu.Lock()
	defer a.mu.Unlock()
	b := &a.book
	request := &yarnpb.AllocateRequest{Progress: new(float32(0)), Release: b.releases}
	if b.blacklistChanged {
		request.BlacklistRequest = &yarnpb.ResourceBlacklistRequest{BlacklistAdditions: b.blacklist}
	}
	for _, key := range b.changed {
		request.Ask = append(request.Ask, b.asks[key].rows(a.stage.options.Types)...)
	}
	b.changed, b.releases, b.blacklistChanged = nil, nil, false
	return request
}

func (ask Ask) rows(types resource.Types) []*yarnpb.ResourceRequest {
	var rows []*yarnpb.ResourceRequest
	for _, place := range slices.Concat(ask.Places, slices.Sorted(maps.Keys(ask.Preferred)), []string{yarn.AnyHost}) {
		count, own := ask.Preferred[place]
		if !own {
			count = ask.Count
		}
		row := &yarnpb.ResourceRequest{
			Priority: yarnconv.PriorityPB(ask.Priority), AllocationRequestId: &ask.RequestID, ResourceName: &place,
			Capability: yarnconv.ResourcePB(types, ask.Size), NumContainers: new(int32(count)),
			RelaxLocality:        new(place != yarn.AnyHost || !ask.Strict),
			ExecutionTypeRequest: &yarnpb.ExecutionTypeRequest{ExecutionType: yarnpb.ExecutionType_GUARANTEED.Enum()},
		}
		if place == yarn.AnyHost && ask.Label != "" {
			row.NodeLabelExpression = &ask.Label
		}
		rows = append(rows, row)
	}
	return rows
}
