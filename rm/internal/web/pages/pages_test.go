package pages_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/proto/yarnpb"
	"github.com/fairisle/fairisle/rm/internal/clustertest"
	"github.com/fairisle/fairisle/rm/internal/web/webtest"
)

func TestUsersTextIsEscaped(t *testing.T) {
	s := webtest.New(t, clustertest.Options{})
	s.AddNode("a", 4)
	app := s.Start(func(ctx *yarnpb.ApplicationSubmissionContext) { ctx.ApplicationName = new("<script>alert(1)</script>") })
	assert.NoError(t, s.Kill(clustertest.Owner, app.ID, "<script>alert(2)</script>"))
	for path, want := range map[string]string{
		"/cluster":                        "&lt;script&gt;alert(1)",
		"/cluster/app/" + app.ID.String(): "&lt;script&gt;alert(2)",
		"/cluster/app/%3Cscript%3E":       "is not an application id",
	} {
		page := s.Do("GET", path, "").Body.String()
		assert.Contains(t, page, want)
		assert.NotContains(t, page, "<script")
	}
	assert.Equal(t, http.StatusNotFound, s.Do("GET", "/cluster/app/application_1_1", "").Code)
}

func TestTheFrontPageShowsTheNewest(t *testing.T) {
	s := webtest.New(t, clustertest.Options{Unaudited: true})
	assert.Contains(t, s.OK("GET", "/cluster", ""), "None has been submitted")
	oldest := s.Accept()
	for range 100 {
		s.Accept()
	}
	page := s.OK("GET", "/cluster", "")
	assert.Equal(t, 100, strings.Count(page, `href="/cluster/app/`))
	assert.NotContains(t, page, oldest.ID.String())
	assert.Contains(t, page, "newest 100 of 101")
	assert.Contains(t, s.OK("GET", "/cluster/app/"+oldest.ID.String(), ""), "Why it waits")
}
