package native

import (
	"net/http"
	"time"

	"github.com/fairisle/fairisle/internal/restapi"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
	"github.com/fairisle/fairisle/rm/internal/web/refusal"
)

func (a api) drain(r *http.Request) (*restapi.Drain, error) {
	user := caller.Name(r)
	timeout := time.Duration(-1)
	if query := r.URL.Query(); query.Has(restapi.TimeoutParam) {
		text := query.Get(restapi.TimeoutParam)
		var err error
		if timeout, err = time.ParseDuration(text); err != nil || timeout < 0 {
			return nil, refusal.BadRequest.Errorf("%s is %q; give a time such as 90s or 1h30m, or leave it out for no limit", restapi.TimeoutParam, text)
		}
	}
	nodes, err := a.cluster.Admin().Drain(user, r.PathValue("node"), timeout)
	return &restapi.Drain{Nodes: nodes}, err
}

func (a api) cancelDrain(r *http.Request) (*restapi.Drain, error) {
	user := caller.Name(r)
	nodes, err := a.cluster.Admin().CancelDrain(user, r.PathValue("node"))
	return &restapi.Drain{Nodes: nodes}, err
}
