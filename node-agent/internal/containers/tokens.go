package containers

import (
	"github.com/fairisle/fairisle/internal/hadoopfs"
	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/credentials"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// hdfsTokens picks what the agent itself has a use for out of some encoded sets
// of credentials. Of two tokens for one service, the later set's wins.
func hdfsTokens(sets ...[]byte) *credentials.Credentials {
	picked := &credentials.Credentials{}
	for _, set := range sets {
		parsed, err := credentials.Parse(set)
		if err != nil {
			continue // the lack of a token is reported where one is needed
		}
		for _, token := range parsed.Tokens {
			if token.GetKind() == hadoopfs.TokenKind {
				picked.SetToken(token.GetService(), token)
			}
		}
	}
	return picked
}

// SetSystemTokens takes the tokens that a ResourceManager has fetched for
// applications whose own have run out. It sends all of them or none.
func (m *Manager) SetSystemTokens(all []*yarnpb.SystemCredentialsForApps) {
	if len(all) == 0 {
		return
	}
	tokens := make(map[yarnid.App][]byte, len(all))
	for _, one := range all {
		tokens[yarnconv.App(one.GetAppId())] = one.GetCredentialsForApp()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.systemTokens = tokens
}

// freshest returns an application's HDFS tokens, given those that it brought.
func (m *Manager) freshest(app yarnid.App, brought []byte) *credentials.Credentials {
	m.mu.Lock()
	system := m.systemTokens[app]
	m.mu.Unlock()
	return hdfsTokens(brought, system)
}

// tokensForLogs is what an application's record keeps of some credentials.
func (m *Manager) tokensForLogs(sets ...[]byte) []byte {
	if tokens := hdfsTokens(sets...); m.Aggregator != nil && len(tokens.Tokens) > 0 {
		return tokens.Bytes()
	}
	return nil
}
