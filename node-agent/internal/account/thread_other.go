//go:build !linux

package account

import "errors"

func (a *Account) onThisThread(func() error) error {
	return errors.New("the agent acts as another user on Linux only")
}
