package rm

import (
	"context"
	"time"

	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/token"
	"github.com/fairisle/fairisle/rm/internal/auth/delegation"
	"github.com/fairisle/fairisle/rm/internal/auth/renewer"
	"github.com/fairisle/fairisle/rm/internal/model"
	"github.com/fairisle/fairisle/rm/internal/rpc/clientrpc"
	"github.com/fairisle/fairisle/rm/internal/store"
)

// secureParts are the parts of a term that look after delegation tokens. They are
// all nil with security off.
type secureParts struct {
	manager *delegation.Manager
	renewer *renewer.Renewer
	hdfs    *renewer.HDFS
}

// termJournal is the journal of a term's cluster, which is made after the parts
// that it needs in order to recover.
type termJournal struct{ *term }

func (j termJournal) Keep(records ...store.Record) { j.cluster.Keep(records...) }
func (j termJournal) Flush() error                 { return j.cluster.Flush() }

// restoreDelegation returns what the cluster takes as its renewer.
func (r *ResourceManager) restoreDelegation(t *term, stored *store.Delegation) model.Renewer {
	if !r.login.Secure() {
		return nil
	}
	p, journal, log := &t.secure, termJournal{t}, r.log.Named("tokens")
	p.manager = delegation.New(delegation.Options{Settings: r.settings.Delegation, Journal: journal, Login: r.login, Now: time.Now, Log: log}, stored)
	var err error
	if p.hdfs, err = renewer.NewHDFS(r.conf, r.login.ClientOf(keys.NameNodePrincipal, keys.NameNodePrincipalPattern, rpc.ClientOptions{})); err != nil {
		log.Warn("a file system's tokens cannot be renewed", "cause", err)
	}
	p.renewer = renewer.New(renewer.Options{
		Settings: r.settings.Renewal, Flush: journal.Flush, Log: log,
		Services: map[string]renewer.Service{hadoopfs.TokenKind: p.hdfs, token.KindDelegation: renewer.Own{Manager: p.manager}},
	})
	return p.renewer
}

// clientServer takes delegation tokens beside Kerberos.
func (t *term) clientServer(options rpc.ServerOptions) *rpc.Server {
	if t.secure.manager != nil {
		options.Delegation = t.secure.manager.Verify
	}
	server := clientrpc.NewServer(options, t.cluster, t.issuer)
	clientrpc.ServeDelegation(server, t.secure.manager)
	return server
}

func (p *secureParts) run(ctx context.Context) {
	if p.manager != nil {
		p.renewer.Start()
		p.manager.Run(ctx)
	}
}

// close also frees the submissions that wait for a NameNode.
func (p *secureParts) close() {
	if p.manager != nil {
		p.renewer.Close()
		p.hdfs.Close()
	}
}
