package rm

import (
	"fmt"
	"net/http"

	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/rm/internal/observe/auditlog"
	"github.com/fairisle/fairisle/rm/internal/observe/metrics"
	"github.com/fairisle/fairisle/rm/internal/view"
	"github.com/fairisle/fairisle/rm/internal/web/caller"
)

// prepareObservers sets up the metrics and the audit log, which outlast terms.
func (r *ResourceManager) prepareObservers() (err error) {
	if r.audit, err = auditlog.Open(r.conf, r.log); err != nil {
		return err
	}
	r.metrics = metrics.New(metrics.Sources{QueuesStale: r.site.QueuesStale, Cluster: func() *view.Reader {
		if t := r.activeTerm(); t != nil {
			return t.cluster.View()
		}
		return nil
	}})
	return nil
}

// observed has a port's calls counted, and its changes and refusals recorded.
func (r *ResourceManager) observed(port string, options rpc.ServerOptions) rpc.ServerOptions {
	authorize, permit := options.Authorize, options.Permit
	options.Authorize = func(caller *rpc.Caller) error { return r.audit.Admission(caller, port, authorize(caller)) }
	options.Permit = func(caller *rpc.Caller, protocol string) error {
		return r.audit.Admission(caller, port, permit(caller, protocol))
	}
	options.Observe = func(_, method string) func(rpc.Handled) {
		count, record := r.metrics.Method(port, method), r.audit.Method(method)
		if record == nil {
			return count
		}
		return func(call rpc.Handled) {
			count(call)
			record(call)
		}
	}
	return options
}

// monitored adds what an active daemon and a standby both answer.
func (r *ResourceManager) monitored(next http.Handler) http.Handler {
	next = r.audit.Requests(next)
	figures := caller.Identify(r.gate, r.metrics)
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch reads := request.Method == http.MethodGet || request.Method == http.MethodHead; {
		case reads && request.URL.Path == "/metrics":
			figures.ServeHTTP(w, request)
		case reads && request.URL.Path == "/healthz":
			if err := r.watchdog.Err(); err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
				return
			}
			fmt.Fprintln(w, "ok")
		default:
			next.ServeHTTP(w, request)
		}
	})
}

func (r *ResourceManager) recordPoll(file string, err error) {
	r.audit.Record(auditlog.Entry{Action: auditlog.ReloadQueues, Via: "file", Target: file, Err: err})
}
