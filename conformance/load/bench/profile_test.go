//go:build conformance

package bench

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// get copies the body of a reply with status 200, and returns its length.
func get(ctx context.Context, url string, to io.Writer) (int64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	// No proxy, since every daemon is local; and no compression, which only some contenders would offer.
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true}}
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return io.Copy(to, response.Body)
}

func (r *rig) readProfile(query string, to io.Writer) error {
	_, err := get(r.ctx, "http://"+r.profiler+"/debug/pprof/"+query, to)
	return err
}

func (r *rig) saveProfile(query, dir, name string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	defer file.Close()
	return r.readProfile(query, file)
}

// liveHeapMB returns the size of Fairisle's heap straight after a collection.
func (r *rig) liveHeapMB() (float64, error) {
	var text strings.Builder
	if err := r.readProfile("heap?gc=1&debug=1", &text); err != nil {
		return 0, err
	}
	_, figure, _ := strings.Cut(text.String(), "# HeapAlloc = ")
	var bytes float64
	if _, err := fmt.Sscan(figure, &bytes); err != nil {
		return 0, fmt.Errorf("reading HeapAlloc from the heap profile: %w", err)
	}
	return bytes / (1 << 20), nil
}
