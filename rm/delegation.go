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
	"github.com/fairisle/fairisle/rm/internal/auth/tokens"
	"github.com/fairisle/fairisle/rm/internal/cluster"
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

func (r *ResourceManager) restoreDelegation(journal *cluster.Journal, stored *store.Delegation) (p secureParts) {
	log := r.log.Named("tokens")
	p.manager = delegation.New(delegation.Options{Settings: r.settings.Delegation, Journal: journal, Login: r.login, Now: time.Now, Log: log}, stored)
	var err error
	if p.hdfs, err = renewer.NewHDFS(r.conf, r.login.ClientOf(keys.NameNodePrincipal, keys.NameNodePrincipalPattern, rpc.ClientOptions{})); err != nil {
		log.Warn("a file system's tokens cannot be renewed", "cause", err)
	}
	p.renewer = renewer.New(renewer.Options{
		Settings: r.settings.Renewal, Flush: journal.Flush, Log: log,
		Services: map[string]renewer.Service{hadoopfs.TokenKind: p.hdfs, token.KindDelegation: renewer.Own{Manager: p.manager}},
	})
	return p
}

// clientServer takes delegation tokens beside Kerberos.
func (p *secureParts) clientServer(options rpc.ServerOptions, c *cluster.Cluster, issuer *tokens.Issuer) *rpc.Server {
	if p.manager != nil {
		options.Delegation = p.manager.Verify
	}
	server := clientrpc.NewServer(options, c, issuer)
	clientrpc.ServeDelegation(server, p.manager)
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
