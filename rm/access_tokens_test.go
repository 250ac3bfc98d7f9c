package rm_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/auth/delegation"
	rig "github.com/fairisle/fairisle/rm/internal/clustertest"
)

func TestADelegationTokenFromRESTLogsItsOwnerInUntilItIsCancelled(t *testing.T) {
	s := startGuarded(t).newScene(t)
	var issued struct {
		Token, Owner, Kind string
		Lapses             int64 `json:"expiration-time"`
		Ends               int64 `json:"max-validity"`
	}
	_, body := s.request(s.actor(owner), "POST "+hadoop+"/delegation-token", `{"renewer": "other"}`)
	require.NoError(t, json.Unmarshal([]byte(body), &issued), body)
	assert.Equal(t, []string{"owner@UNIT.TEST", "RM_DELEGATION_TOKEN"}, []string{issued.Owner, issued.Kind})
	assert.EqualValues(t, 6*24*3600*1000, issued.Ends-issued.Lapses)
	s.token = rig.Must(delegation.ParseText(issued.Token))
	rig.Must(s.secureClient(s.token).GetClusterMetrics(t.Context(), &yarnpb.GetClusterMetricsRequest{}))

	with := func(token, route, body string) int {
		status, _ := s.request(s.actor(anonymous), route+"?delegation="+token, body)
		return status
	}
	const details = "GET " + app + "/appattempts"
	assert.Equal(t, http.StatusOK, with(issued.Token, details, ""))
	assert.Equal(t, http.StatusOK, with(issued.Token, "GET /proxy/{app}/", ""))
	assert.Equal(t, http.StatusForbidden, with(issued.Token, "POST "+hadoop+"/delegation-token", "{}"))
	assert.Equal(t, http.StatusForbidden, with(issued.Token, "POST "+hadoop+"/delegation-token/expiration", ""))
	forged := rig.Must(delegation.ParseText(issued.Token))
	forged.Password[0]++
	assert.Equal(t, http.StatusForbidden, with(delegation.Text(forged), details, ""))

	status, body := s.request(s.actor(otherUser), "DELETE "+hadoop+"/delegation-token", "")
	require.Equal(t, http.StatusOK, status, body)
	assert.Equal(t, http.StatusForbidden, with(issued.Token, details, ""))
}
