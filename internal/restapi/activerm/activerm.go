// Package activerm finds which ResourceManager of a pair is active, by asking
// each one's web port. Hadoop's answers the same question.
package activerm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// Path answers 200 on the active ResourceManager, and 405 on a standby.
const Path = "/isActive"

// patience is how long one that has hung can hold up the answer that none is active.
const patience = 3 * time.Second

// ErrStandby is among the causes if one that is not active did answer.
var ErrStandby = errors.New("stands by")

// Find returns the index of the first web address that says it is active. Its error
// has a line for each of them. scheme ends in "://".
func Find(ctx context.Context, client *http.Client, scheme string, addresses []string) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	errs, answered := make([]error, len(addresses)), make(chan int, len(addresses))
	for i, address := range addresses {
		go func() {
			errs[i] = ask(ctx, client, scheme, address)
			answered <- i
		}()
	}
	for range addresses {
		if i := <-answered; errs[i] == nil {
			return i, nil
		}
	}
	return 0, errors.Join(append([]error{errors.New("no ResourceManager is active")}, errs...)...)
}

func ask(ctx context.Context, client *http.Client, scheme, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+address+Path, nil)
	if err != nil {
		return err
	}
	reply, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("%s does not answer: %w", address, errors.Unwrap(err))
	}
	defer reply.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(reply.Body, 4<<10)) // The status is what counts.
	if reply.StatusCode == http.StatusOK {
		return nil
	}
	if reply.StatusCode != http.StatusMethodNotAllowed {
		return fmt.Errorf("%s answers %s", address, reply.Status)
	}
	// Ours gives the reason on a second line of plain text.
	if _, why, _ := strings.Cut(strings.TrimSpace(string(body)), "\n"); why != "" && strings.HasPrefix(reply.Header.Get("Content-Type"), "text/plain") {
		return fmt.Errorf("%s %w: %s", address, ErrStandby, why)
	}
	return fmt.Errorf("%s %w", address, ErrStandby)
}
