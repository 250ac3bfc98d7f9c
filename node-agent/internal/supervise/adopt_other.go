//go:build !linux

package supervise

import "errors"

func becomeSupervisor() error { return errors.New("containers run on Linux only") }

func leaveKeyring() {}
