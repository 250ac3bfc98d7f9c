package cluster

import (
	"crypto/rand"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// heldTokens is an application's lease, or nil, and when that ends at the latest.
type heldTokens struct {
	lease  model.Lease
	linger deadline
	// complete is false after a restart, when nodes that have logs to upload may
	// not have registered yet.
	complete bool
}

// admitWithTokens is admit, once the application's tokens have been renewed.
func (c *Cluster) admitWithTokens(a *app, admit func() error) (err error) {
	// A repeated submission's tokens may have been cancelled since.
	if c.opts.Renewer == nil || c.publisher.catalog.Get(a.id) != nil {
		return admit()
	}
	lease, err := c.opts.Renewer.Admit(a.submission)
	if err != nil {
		return err
	}
	a.tokens = heldTokens{lease: lease, complete: true}
	err = admit()
	c.mu.Lock()
	defer c.mu.Unlock()
	// It was refused, or a twin of this call has got in first.
	if a.state == model.AppNew {
		lease.Drop()
	}
	return err
}

func (c *Cluster) resumeTokens(a *app) {
	if c.opts.Renewer != nil {
		a.tokens.lease = c.opts.Renewer.Resume(a.submission)
	}
}

// reviewTokens lets go of a retired application's tokens once its nodes are done
// with them, for they upload its logs as its user. Each call is a sign of life
// from those nodes, which then get as long as they would take to expire.
func (c *Cluster) reviewTokens(a *app) {
	t := &a.tokens
	if t.lease == nil || a.live != nil {
		return
	}
	release := func() {
		t.lease.Release()
		t.lease = nil
	}
	if !c.opts.LogAggregation || t.complete && len(a.logs.waiting) == 0 && !a.logs.timedOut {
		c.deadlines.clear(&t.linger)
		release()
		return
	}
	c.deadlines.set(&t.linger, c.now.Add(c.opts.NodeExpiry), release)
}

func (c *Cluster) keepTokensAlive(ids []yarnid.App) {
	for _, id := range ids {
		if a := c.apps[id]; a != nil {
			c.reviewTokens(a)
		}
	}
}

// clientKeyAlias is Hadoop's name for the key among an attempt's stored secrets.
const clientKeyAlias = "YARN_CLIENT_TOKEN_MASTER_KEY"

// giveClientKey makes sure that an attempt has the key by which its AM knows
// its clients, and reports whether it had to make one.
func (c *Cluster) giveClientKey(at *attempt) (made bool) {
	if !c.opts.ClientTokens {
		return false
	}
	if stored, err := credentials.Parse(at.secrets); err == nil && len(stored.Secrets[clientKeyAlias]) > 0 {
		at.clientKey = stored.Secrets[clientKeyAlias]
		return false
	}
	at.clientKey = make([]byte, 32)
	_, _ = rand.Read(at.clientKey) // Never fails.
	at.secrets = (&credentials.Credentials{Secrets: map[string][]byte{clientKeyAlias: at.clientKey}}).Bytes()
	return true
}

// Keep notes records of another part's for the store. Flush waits for them.
func (c *Cluster) Keep(records ...store.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	m := c.mark()
	if m.encoded == nil {
		m.encoded = map[store.Key][]byte{}
	}
	for _, record := range records {
		m.encoded[record.Key] = record.Value
	}
}
