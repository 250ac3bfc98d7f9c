package rm

import (
	"net"
	"runtime/pprof"
	"strings"
	"time"

	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/rm/internal/config/settings"
	"github.com/fairisle/fairisle/rm/internal/ha"
	"github.com/fairisle/fairisle/rm/internal/ha/watchdog"
	"github.com/fairisle/fairisle/rm/internal/web"
	"github.com/fairisle/fairisle/rm/internal/web/hadoop"
)

// prepareStandby sets up what serves while there is no term, and what decides
// when there is one.
func (r *ResourceManager) prepareStandby() (err error) {
	s := r.settings
	r.watchdog = &watchdog.Watchdog{Limit: s.StallTimeout, OnStall: r.stalled}
	if s.HA != nil {
		r.ha = ha.New(*s.HA, ha.ActiveServices{Begin: r.beginTerm, End: r.endTerm, Health: r.watchdog.Err}, r.log.Named("ha"))
	}
	ha.Serve(r.admin, r.ha, r.site.MayAdminister)
	if r.paired() {
		// A bad file should be found now, and not when the other has failed.
		if _, err := r.site.Initial(); err != nil {
			return err
		}
	}
	started := time.Now()
	r.standby, err = web.NewStandby(web.Standby{Why: r.whyStandby, Peers: s.Peers, ElectionStatus: func() hadoop.ElectionStatus {
		electionStatus := r.electionStatus()
		electionStatus.Started = started
		return electionStatus
	}}, r.webConf(), r.gate)
	return err
}

func (r *ResourceManager) paired() bool { return r.settings.HA != nil && r.settings.HA.ID != "" }

// stalled hands over to the other of an HA pair. A lone ResourceManager has nobody to
// hand over to, and serves again if its scheduler does.
func (r *ResourceManager) stalled(cause error) {
	if r.paired() {
		r.ha.Resign(cause)
	}
	var stacks strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1) // A strings.Builder never fails.
	r.log.Error("THE SCHEDULER DOES NOT ANSWER; please report this", "cause", cause, "goroutines", stacks.String())
}

func (r *ResourceManager) whyStandby() string {
	if err := r.watchdog.Err(); err != nil {
		return err.Error()
	}
	if r.ha != nil {
		if why := r.ha.Standby(); why != nil {
			return strings.ReplaceAll(why.Error(), "\n", "; ")
		}
	}
	return "it is starting or stopping"
}

func (r *ResourceManager) electionStatus() (s hadoop.ElectionStatus) {
	if r.ha != nil {
		s.Store = settings.ZooKeeperStore
		s.Elects, s.Connected = r.ha.Connected()
	}
	return s
}

// termOptions are for a server that must stop answering the moment that another may be active.
func (r *ResourceManager) termOptions(name string) rpc.ServerOptions {
	options := r.serverOptions(name)
	if r.ha != nil {
		options.InCharge = func() error {
			if r.ha.LeadershipLost() != nil {
				return r.notActive()
			}
			return nil
		}
	}
	return options
}

// activeTerm is nil unless there is a term that may still serve.
func (r *ResourceManager) activeTerm() *term {
	if r.ha != nil && r.ha.Standby() != nil || r.watchdog.Err() != nil {
		return nil
	}
	return r.term.Load()
}

func (r *ResourceManager) notActive() error {
	return rpc.Standby.Errorf("this ResourceManager is not active: %s", r.whyStandby())
}

// webConf gives one of an HA pair its own address under the keys that have no id, by
// which the web side knows itself.
func (r *ResourceManager) webConf() *siteconf.Conf {
	if !r.paired() {
		return r.conf
	}
	s := r.settings
	_, port, _ := net.SplitHostPort(s.Web.Listen)
	return r.conf.With(map[string]string{webport.ResourceManager.AddressKey(r.conf).Name(): net.JoinHostPort(s.Web.Host, port)})
}
