//go:build conformance

package ui

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/conformance/internal/cluster"
	"github.com/fairisle/fairisle/internal/auth/security"
	"github.com/fairisle/fairisle/internal/conf/siteconf"
	"github.com/fairisle/fairisle/proto/rpc"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// A browser offers its ticket to a host unasked, even for a sandboxed page, which sends no cookie.
func TestTheSandboxHoldsInABrowserThatHasATicket(t *testing.T) {
	const service = "HTTP/127.0.0.1"
	options := guarded(nil, nil)
	options.Secure, options.Core = true, cluster.Site{
		"hadoop.http.authentication.type":               "kerberos",
		"hadoop.http.authentication.kerberos.principal": service + "@" + cluster.Realm,
		"hadoop.http.authentication.kerberos.keytab":    "@DIR@/http.keytab",
		"hadoop.http.cross-origin.enabled":              "true",
	}
	// The harness would watch the daemon without a ticket.
	c := cluster.New(t, options)
	require.NoError(t, os.Symlink(c.KDC.Keytab(t, service), filepath.Join(c.Dir, "http.keytab")))
	c.KDC.Start(t)
	daemon := c.Fairisle(t, "rm")
	c.Await(t, "the ResourceManager", func() bool {
		require.False(t, daemon.Exited(), daemon.Tail())
		return strings.Contains(daemon.Stderr(), "ResourceManager is ready")
	})
	require.Equal(t, http.StatusUnauthorized, cluster.Do(t, cluster.Request{URL: c.URL("/ws/v1/cluster/apps")}).Status)

	t.Setenv("KRB5_CONFIG", c.KDC.Config)
	browser := startBrowser(t, chromedp.Env(c.KDC.Kinit(t, "admin")), chromedp.Flag("auth-server-allowlist", "127.0.0.1"))
	start := func(owner, trackingURL string) string { return registerWithTicket(t, c, owner, trackingURL) }
	tryCuriousPage(newTab(browser, t, c), start, "", true)
}

// registerWithTicket starts an application with an unmanaged AM, and returns its id.
func registerWithTicket(t *testing.T, c *cluster.Cluster, owner, trackingURL string) string {
	t.Setenv("KRB5CCNAME", strings.TrimPrefix(c.KDC.Kinit(t, owner), "KRB5CCNAME="))
	conf, err := siteconf.Load(c.Conf)
	require.NoError(t, err)
	login, err := security.AsUser(conf)
	require.NoError(t, err)
	options := login.Client(rpc.ClientOptions{})
	client := yarn.ApplicationClient{Client: rpc.NewClient(c.RM.ClientAddress, options)}
	defer client.Close()

	fresh, err := client.GetNewApplication(t.Context(), &yarnpb.GetNewApplicationRequest{})
	require.NoError(t, err)
	id := fresh.GetApplicationId()
	_, err = client.SubmitApplication(t.Context(), &yarnpb.SubmitApplicationRequest{ApplicationSubmissionContext: &yarnpb.ApplicationSubmissionContext{
		ApplicationId: id, UnmanagedAm: new(true), AmContainerSpec: &yarnpb.ContainerLaunchContext{},
	}})
	require.NoError(t, err)
	c.Await(t, "the AM's token", func() bool {
		reply, err := client.GetApplicationReport(t.Context(), &yarnpb.GetApplicationReportRequest{ApplicationId: id})
		require.NoError(t, err)
		options.Token, options.Kerberos = reply.GetApplicationReport().GetAmRmToken(), nil
		return options.Token != nil
	})
	am := yarn.AMClient{Client: rpc.NewClient(c.RM.SchedulerAddress, options)}
	defer am.Close()
	_, err = am.RegisterApplicationMaster(t.Context(), &yarnpb.RegisterApplicationMasterRequest{TrackingUrl: &trackingURL})
	require.NoError(t, err)
	return yarnconv.App(id).String()
}
