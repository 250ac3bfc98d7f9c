package rm_test

import (
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAStalledSchedulerFailsTheHealthChecksUntilItAnswers(t *testing.T) {
	d := start(t, props{"fairisle.scheduler.stall-timeout": "200ms"}, nil)
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Second}
	answers := func(path string, status int, text string) {
		d.await(path, func() bool {
			reply, err := client.Get("http://" + d.Addresses().Web + path)
			if err != nil {
				return false
			}
			defer reply.Body.Close()
			body, _ := io.ReadAll(reply.Body)
			return reply.StatusCode == status && assert.Contains(t, string(body), text)
		})
	}
	held := make(chan struct{})
	release := sync.OnceFunc(func() { close(held) })
	defer release()
	go d.HoldScheduler(held)

	const why = "its scheduler has not answered for 200ms"
	answers("/healthz", http.StatusServiceUnavailable, why)
	answers("/readyz", http.StatusServiceUnavailable, why)
	answers("/isActive", http.StatusMethodNotAllowed, why)
	release()
	answers("/healthz", http.StatusOK, "ok")
	answers("/readyz", http.StatusOK, "ready")
}
