package rm_test

import (
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/fairisle/fairisle/conformance/play"
	"github.com/fairisle/fairisle/fairsched/resource"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/rm"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type props = map[string]string

// daemon is a ResourceManager on loopback, with players to call it.
type daemon struct {
	*rm.ResourceManager
	*play.Stage
	t     *testing.T
	dir   string
	props props
}

const defaultQueues = `<allocations><queueMaxAMShareDefault>-1</queueMaxAMShareDefault><queue name="default"/><queue name="other"/></allocations>`

// writeSite writes a configuration directory that holds the files as well.
func writeSite(t *testing.T, extra, files props) *daemon {
	d := &daemon{t: t, dir: t.TempDir(), props: props{
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": "20",
		"yarn.scheduler.fair.user-as-default-queue":               "false",
	}}
	for _, port := range []string{"", "scheduler.", "resource-tracker.", "admin.", "webapp."} {
		d.props["yarn.resourcemanager."+port+"address"] = "127.0.0.1:0"
	}
	d.props["fairisle.state-dir"] = filepath.Join(d.dir, "state")
	d.set(extra)
	d.write("fair-scheduler.xml", defaultQueues)
	for name, text := range files {
		d.write(name, text)
	}
	return d
}

func (d *daemon) set(changes props) {
	maps.Copy(d.props, changes)
	require.NoError(d.t, siteconf.WriteFile(filepath.Join(d.dir, "yarn-site.xml"), d.props))
}

func (d *daemon) write(name, text string) {
	require.NoError(d.t, os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600))
}

func (d *daemon) tryStart() (err error) {
	conf, err := siteconf.Load(d.dir)
	require.NoError(d.t, err)
	d.ResourceManager, err = rm.Start(d.t.Context(), conf, hclog.New(&hclog.LoggerOptions{Output: d.t.Output()}))
	return err
}

func start(t *testing.T, extra, files props) *daemon {
	t.Parallel()
	d := writeSite(t, extra, files)
	require.NoError(t, d.tryStart())
	a := d.Addresses()
	d.Stage = play.New(play.Options{Client: a.Client, Scheduler: a.Scheduler, Tracker: a.Tracker, Admin: a.Admin, AMInterval: 10 * time.Millisecond})
	t.Cleanup(func() {
		d.Stage.Close()
		assert.NoError(t, d.Err())
		assert.NoError(t, d.ResourceManager.Close())
	})
	return d
}

func gb(n int64) resource.Vector { return resource.Of(n*1024, n) }

func (d *daemon) await(what string, done func() bool) {
	d.t.Helper()
	require.Eventually(d.t, done, time.Minute, 5*time.Millisecond, what)
}

func (d *daemon) node() *play.Node {
	return rig.Must(d.AddNode(d.t.Context(), play.NodeSpec{Capacity: gb(8)}))
}

// run starts an application and waits for its containers of 1 GB.
func (d *daemon) run(spec play.AppSpec, count int) *play.App {
	app := rig.Must(d.Start(d.t.Context(), spec))
	app.Ask(play.Ask{Size: gb(1), Count: count})
	d.await("containers", func() bool { return len(app.State().Running) == count })
	return app
}

func TestStartUpRefusesWhatItCannotHonour(t *testing.T) {
	busy := rig.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer busy.Close()
	for cause, c := range map[string]struct{ props, files props }{
		"is not simple or kerberos":          {props: props{"hadoop.security.authentication": "ldap"}},
		"yarn.resourcemanager.admin.address": {props: props{"yarn.resourcemanager.admin.address": busy.Addr().String()}},
		"nodes.include-path":                 {props: props{"yarn.resourcemanager.nodes.include-path": "missing"}},
		"fair-scheduler.xml:2":               {files: props{"fair-scheduler.xml": "<allocations>\n<queue/></allocations>"}},
	} {
		assert.ErrorContains(t, writeSite(t, c.props, c.files).tryStart(), cause)
	}
}

func TestCloseFreesThePorts(t *testing.T) {
	d := writeSite(t, nil, nil)
	require.NoError(t, d.tryStart())
	a := d.Addresses()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	reply, err := client.Get("http://" + a.Web + "/readyz")
	require.NoError(t, err)
	reply.Body.Close()
	assert.Equal(t, http.StatusOK, reply.StatusCode)

	require.NoError(t, d.ResourceManager.Close())
	require.NoError(t, d.ResourceManager.Close())
	for _, address := range []string{a.Client, a.Scheduler, a.Tracker, a.Admin, a.Web} {
		assert.Error(t, rig.Err(net.Dial("tcp", address)))
	}
}
