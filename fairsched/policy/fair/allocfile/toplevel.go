package allocfile

import (
	"strings"

	"github.com/fairisle/fairisle/internal/conf/xmldoc"
)

const noReservationSystem = "Hadoop's reservation system is not supported"

// readDefaults applies the top-level settings. As on Hadoop, one that is
// overridden is not even read.
func (p *parser) readDefaults(root *declaration) {
	if old := p.defaults[tagFairTimeout]; old != nil {
		if newer := p.defaults[tagDefaultFairTimeout]; newer != nil {
			p.warn(old.Line, "<%s> is ignored in favour of <%s> on line %d", old.Name, newer.Name, newer.Line)
		} else {
			p.defaults[tagDefaultFairTimeout] = old
		}
	}
	for _, tag := range []string{tagMinTimeout, tagFairTimeout, tagFairFraction} {
		if e, own := p.defaults[defaultTagOf[tag]], root.settings[tag]; e != nil && own != nil {
			p.warn(e.Line, "<%s> is ignored, because queues inherit root's <%s> from line %d", e.Name, tag, own.Line)
			delete(p.defaults, defaultTagOf[tag])
		}
	}
	for _, tag := range topLevelTags {
		if e := p.defaults[tag]; e != nil {
			p.readDefault(tag, e)
		}
	}
	for _, tag := range reservationClassTags {
		if e := p.defaults[tag]; e != nil {
			p.warn(e.Line, "<%s> is ignored: %s", tag, noReservationSystem)
		}
	}
}

func (p *parser) readDefault(tag string, e *xmldoc.Element) {
	c := p.config
	switch tag {
	case tagDefaultMax:
		c.DefaultMax = p.limit(e)
		c.Root.Max = c.DefaultMax
	case tagDefaultMaxApps:
		c.DefaultMaxApps = p.appLimit(e)
		c.Root.MaxApps = c.DefaultMaxApps
	case tagDefaultUserMaxApps:
		c.DefaultUserMaxApps = p.appLimit(e)
	case tagDefaultMaxAMShare:
		c.DefaultMaxAMShare = p.amShare(e)
		c.Root.MaxAMShare = c.DefaultMaxAMShare
	case tagDefaultPolicy:
		if strings.EqualFold(strings.TrimSpace(e.Text), "fifo") {
			p.malformed(e, "the default covers parent queues too, and fifo is for leaves only")
			return
		}
		c.DefaultPolicy = p.policy(e)
		c.Root.Policy = c.DefaultPolicy
	case tagDefaultMinTimeout:
		c.Root.MinShareTimeout = p.timeout(e)
	case tagDefaultFairTimeout:
		c.Root.FairShareTimeout = p.timeout(e)
	case tagDefaultFairFraction:
		c.Root.FairShareThreshold = p.fraction(e)
	}
}

// readUser reads a <user>. seen holds the limit that each user has so far.
func (p *parser) readUser(user *xmldoc.Element, seen settings) {
	p.checkAttributes(user, "name")
	p.checkStrayText(user)
	name := user.Attrs["name"]
	if name == "" || name != strings.TrimSpace(name) || strings.ContainsAny(name, ",*") {
		p.warn(user.Line, "the user name %s is matched exactly as written, so it is unlikely to limit anyone", xmldoc.Quote(name))
	}
	for _, e := range user.Children {
		if e.Name != tagMaxApps {
			p.unknown(e, tagUser, []string{tagMaxApps})
			continue
		}
		if p.config.UserMaxApps == nil {
			p.config.UserMaxApps = map[string]int{}
		}
		p.put(seen, name, e)
		p.config.UserMaxApps[name] = p.appLimit(e)
	}
}
