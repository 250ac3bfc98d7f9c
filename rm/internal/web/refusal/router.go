package refusal

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Handler answers a request, or writes nothing and returns why it refuses.
type Handler func(http.ResponseWriter, *http.Request) error

// Router adds Handlers to a ServeMux. Unlike the bare mux it refuses a wrong
// method with an error body, and takes a path with or without a final slash.
type Router struct {
	mux   *http.ServeMux
	paths map[string]methods
}

// NewRouter returns a Router that adds to mux.
func NewRouter(mux *http.ServeMux) *Router {
	return &Router{mux: mux, paths: map[string]methods{}}
}

// Handle serves one method on one path, which may hold the mux's wildcards. GET
// covers HEAD.
func (rt *Router) Handle(method, path string, h Handler) {
	if rt.paths[path] == nil {
		rt.paths[path] = methods{}
		rt.mux.Handle(path, rt.paths[path])
		rt.mux.Handle(path+"/{$}", rt.paths[path])
	}
	rt.paths[path][method] = h
	if method == http.MethodGet {
		rt.paths[path][http.MethodHead] = h
	}
}

// Routes lists each method and path, as in "GET /jmx". It leaves HEAD out.
func (rt *Router) Routes() (routes []string) {
	for path, served := range rt.paths {
		for method := range served {
			if method != http.MethodHead {
				routes = append(routes, method+" "+path)
			}
		}
	}
	return routes
}

type methods map[string]Handler

func (m methods) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := m[r.Method]
	if h == nil {
		allowed := strings.Join(slices.Sorted(maps.Keys(m)), ", ")
		w.Header().Set("Allow", allowed)
		if r.Method == http.MethodOptions {
			// Hadoop's clients, such as `yarn logs`, probe with this before each
			// request, and take any status but 200 for a failed login.
			return
		}
		Write(w, r, WrongMethod.Errorf("%s takes %s, not %s", r.URL.Path, allowed, r.Method))
	} else if err := h(w, r); err != nil {
		Write(w, r, err)
	}
}
