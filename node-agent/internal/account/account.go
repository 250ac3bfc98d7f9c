// Package account decides which of the machine's users a container runs as, and
// lets an agent that is root touch files with that user's rights and no more.
package account

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

const lookUpTimeout = 30 * time.Second

// Account is a user of the machine. A nil Account is the agent's own.
type Account struct {
	Name     string
	UID, GID int
	Groups   []int
}

// Do runs work with the account's rights. Goroutines that work starts have the
// agent's rights, and it must start no process.
//
// The thread still belongs to the agent, so /proc/self leads it to the agent's
// open files. Where the user can plant links, work must go through Open, an
// os.Root or package nofollow.
func (a *Account) Do(work func() error) error {
	if a == nil {
		return work()
	}
	result := make(chan error, 1)
	go func() { result <- a.onThisThread(work) }()
	return <-result
}

// lookUp asks id(1), because a static binary's own look-up sees only
// /etc/passwd, and not LDAP or SSSD.
func lookUp(user string) (*Account, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookUpTimeout)
	defer cancel()
	var answers []string
	for _, question := range []string{"-un", "-u", "-g", "-G"} {
		output, err := exec.CommandContext(ctx, "id", question, "--", user).Output()
		if exit, ran := errors.AsType[*exec.ExitError](err); ran && exit.Exited() {
			return nil, unknown(user)
		} else if err != nil {
			return nil, fmt.Errorf("looking up the user %q: %w", user, errors.Join(err, ctx.Err()))
		}
		answers = append(answers, strings.TrimSpace(string(output)))
	}
	return parse(user, answers[0], strings.Fields(strings.Join(answers[1:], " ")))
}

// parse takes the user's id, the primary group's, and then every group's.
func parse(user, name string, ids []string) (*Account, error) {
	// id takes a number that is nobody's name for a user id.
	if name != user && strings.Trim(user, "+0123456789 \t\n\v\f\r") == "" {
		return nil, unknown(user)
	}
	numbers := make([]int, len(ids))
	for i, id := range ids {
		var err error
		if numbers[i], err = strconv.Atoi(id); err != nil {
			return nil, fmt.Errorf("looking up the user %q: %w", user, err)
		}
	}
	if len(numbers) < 2 {
		return nil, unknown(user)
	}
	return &Account{Name: name, UID: numbers[0], GID: numbers[1], Groups: numbers[2:]}, nil
}

func unknown(user string) error { return fmt.Errorf("the user %q is not found on this node", user) }
