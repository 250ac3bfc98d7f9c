package rmclient

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/fairisle/fairisle/internal/auth/webport"
	"github.com/fairisle/fairisle/internal/conf/keys"
	"github.com/fairisle/fairisle/internal/restapi"
)

// The kinds of refusal over HTTP, told apart with errors.Is.
var (
	ErrNotFound = errors.New("not found")
	ErrDenied   = errors.New("permission denied")
	// ErrNoRoute is the answer of a server that is not Fairisle.
	ErrNoRoute = errors.New("no such route")
)

// ErrStalled ends a call whose server has gone silent.
var ErrStalled = fmt.Errorf("nothing came for %s", Timeout)

func (c *Client) webKey() keys.Address { return webport.ResourceManager.AddressKey(c.Conf) }

// request is one HTTP call.
type request struct {
	method, path string
	query        url.Values
	header       http.Header
	body         []byte
}

func (c *Client) url(address string, r *request) string {
	query := url.Values{}
	if !c.Login.Secure() {
		query.Set(restapi.UserParam, c.User)
	}
	maps.Copy(query, r.query)
	return webport.Scheme(c.Conf) + address + r.path + "?" + query.Encode()
}

// send fails once the server has been silent for Timeout. A long reply, or a slow
// reader of it, may take any time.
func (c *Client) send(ctx context.Context, address string, r *request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	body := &watchedBody{cancel: cancel, alarm: time.AfterFunc(Timeout, func() { cancel(ErrStalled) })}
	defer body.alarm.Stop()
	out, err := http.NewRequestWithContext(ctx, r.method, c.url(address, r), bytes.NewReader(r.body))
	if err != nil {
		cancel(err)
		return nil, err
	}
	out.Header.Set("Accept", "application/json")
	for key, values := range r.header {
		out.Header[key] = values
	}
	response, err := c.http.Do(out)
	if err != nil {
		cancel(err)
		return nil, errors.Unwrap(err) // The URL adds nothing.
	}
	body.ReadCloser, response.Body = response.Body, body
	return response, nil
}

type watchedBody struct {
	io.ReadCloser
	alarm  *time.Timer
	cancel context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.alarm.Reset(Timeout)
	defer b.alarm.Stop()
	return b.ReadCloser.Read(p)
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return rest[T](ctx, c, &request{method: http.MethodGet, path: path})
}

// rest calls the active ResourceManager, and reads its reply as JSON.
func rest[T any](ctx context.Context, c *Client, r *request) (reply T, err error) {
	err = c.follow(ctx, func(m *manager) (bool, error) {
		response, err := c.send(ctx, m.web, r)
		if err != nil {
			// A change that may have arrived must not be made twice.
			failure, _ := errors.AsType[*net.OpError](err)
			return r.method == http.MethodGet || failure != nil && failure.Op == "dial", c.unreachable(m.web, c.webKey(), err)
		}
		defer response.Body.Close()
		reply, err = decode[T](response, m.web, c.webKey(), r.path)
		// A standby asks to be tried again. An active one whose store fails does not,
		// and may have made the change.
		return response.StatusCode == http.StatusServiceUnavailable && (r.method == http.MethodGet || response.Header.Get("Retry-After") != ""), err
	})
	return reply, err
}

func decode[T any](response *http.Response, web string, webKey keys.Address, path string) (reply T, err error) {
	if response.StatusCode != http.StatusOK {
		if message := causeOf(response); message != "" {
			return reply, &refusal{kindOf(response), message}
		}
		return reply, &refusal{ErrNoRoute, fmt.Sprintf("%s answered %s with %s; is it a Fairisle ResourceManager?", web, path, response.Status)}
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return reply, fmt.Errorf("the answer of %s to %s is unreadable: %w; check %s", web, path, err, webKey)
	}
	return reply, nil
}

// refusal is a server's own words, and their kind if they have one.
type refusal struct {
	kind error
	text string
}

func (r *refusal) Error() string { return r.text }
func (r *refusal) Unwrap() error { return r.kind }

func kindOf(response *http.Response) error {
	switch response.StatusCode {
	case http.StatusNotFound:
		return ErrNotFound
	case http.StatusUnauthorized, http.StatusForbidden:
		return ErrDenied
	}
	return nil
}

// causeOf returns the message in Hadoop's form of a refusal, or nothing.
func causeOf(response *http.Response) string {
	var failure restapi.Failure
	// Reading the body to its end keeps the connection for the next call.
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if json.Unmarshal(body, &failure) != nil {
		_ = xml.Unmarshal(body, &failure.RemoteException) // Any other body has no message.
	}
	return failure.RemoteException.Message
}
