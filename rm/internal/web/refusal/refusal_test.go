package refusal

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fairisle/fairisle/fairsched"
	"github.com/fairisle/fairisle/rm/internal/web/jersey"
)

func TestErrorsGetTheirStatus(t *testing.T) {
	for err, status := range map[error]int{
		errors.New("plain"):        http.StatusBadRequest,
		fairsched.ErrNotFound:      http.StatusNotFound,
		fairsched.ErrDenied:        http.StatusForbidden,
		jersey.ErrTooLarge:         http.StatusRequestEntityTooLarge,
		jersey.ErrMediaType:        http.StatusUnsupportedMediaType,
		Unauthorized.Errorf("who"): http.StatusUnauthorized,
	} {
		assert.Equal(t, status, Of(fmt.Errorf("wrapped: %w", err)).Status, err)
	}
}

func TestRouter(t *testing.T) {
	mux := http.NewServeMux()
	NewRouter(mux).Handle(http.MethodGet, "/things/{id}", func(_ http.ResponseWriter, r *http.Request) error {
		return NotFound.Errorf("no %s", r.PathValue("id"))
	})
	send := func(method, path string) *httptest.ResponseRecorder {
		reply := httptest.NewRecorder()
		mux.ServeHTTP(reply, httptest.NewRequest(method, path, nil))
		return reply
	}
	for _, path := range []string{"/things/7", "/things/7/"} {
		assert.JSONEq(t, `{"RemoteException": {"exception": "NotFoundException", "message": "no 7",
			"javaClassName": "org.apache.hadoop.yarn.webapp.NotFoundException"}}`, send(http.MethodGet, path).Body.String())
	}
	assert.Equal(t, http.StatusOK, send(http.MethodOptions, "/things/7").Code)
	reply := send(http.MethodDelete, "/things/7")
	assert.Equal(t, http.StatusMethodNotAllowed, reply.Code)
	assert.Equal(t, "GET, HEAD", reply.Header().Get("Allow"))
	assert.Contains(t, reply.Body.String(), "not DELETE")
}
