package rmclient

import (
	"context"
	"errors"
	"slices"

	"github.com/fairisle/fairisle/internal/yarnid"
	"github.com/fairisle/fairisle/proto/yarn"
	"github.com/fairisle/fairisle/proto/yarnconv"
	"github.com/fairisle/fairisle/proto/yarnpb"
)

// CheckTokenComes fails if an unmanaged application's token will never be given
// to this client. Hadoop compares the caller's whole principal with the owner's
// short name [RMAppImpl], and those are equal only for a proxy user.
func (c *Client) CheckTokenComes(ctx context.Context, id yarnid.App) error {
	if !c.Login.Secure() {
		return nil
	}
	reply, err := call(ctx, c, yarn.ClientGetApplicationAttempts, &yarnpb.GetApplicationAttemptsRequest{ApplicationId: yarnconv.AppPB(id)})
	if !slices.ContainsFunc(reply.GetApplicationAttempts(), func(attempt *yarnpb.ApplicationAttemptReport) bool {
		return attempt.GetYarnApplicationAttemptState() == yarnpb.YarnApplicationAttemptState_APP_ATTEMPT_LAUNCHED
	}) {
		return err
	}
	// The attempt may have become ready since the caller looked.
	if app, err := c.App(ctx, id); err != nil || app.AMToken != nil || app.Ended() {
		return err
	}
	return errors.New("the ResourceManager withholds the ApplicationMaster's token; with Kerberos on, Hadoop's gives it only to a proxy user (see $HADOOP_PROXY_USER)")
}
