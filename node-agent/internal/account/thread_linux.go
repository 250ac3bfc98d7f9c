package account

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// onThisThread needs a goroutine of its own. Linux keeps credentials for each
// thread, and the raw calls change only the caller's. The real and saved ids
// stay root's, so the user can neither signal nor trace the thread.
func (a *Account) onThisThread(work func() error) error {
	uid, gid := os.Geteuid(), os.Getegid()
	groups, err := os.Getgroups()
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	defer func() {
		// A thread that stays locked ends with its goroutine, and runs nothing else.
		if errors.Join(setEffective(unix.SYS_SETRESUID, uid), setEffective(unix.SYS_SETRESGID, gid), unix.Setgroups(groups)) == nil {
			runtime.UnlockOSThread()
		}
	}()
	err = cmp.Or(unix.Setgroups(a.Groups), setEffective(unix.SYS_SETRESGID, a.GID), setEffective(unix.SYS_SETRESUID, a.UID))
	if err = cmp.Or(err, a.checkThread()); err != nil {
		return fmt.Errorf("taking the rights of user %d: %w", a.UID, err)
	}
	return work()
}

func setEffective(call uintptr, id int) error {
	const unchanged = ^uintptr(0)
	if _, _, errno := unix.RawSyscall(call, unchanged, uintptr(id), unchanged); errno != 0 {
		return errno
	}
	return nil
}

// checkThread catches a process that was started so as to keep its capabilities
// across a change of user.
func (a *Account) checkThread() error {
	var held [2]unix.CapUserData
	if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0]); err != nil {
		return err
	}
	if os.Geteuid() != a.UID || os.Getegid() != a.GID || held[0].Effective|held[1].Effective != 0 {
		return errors.New("the thread has kept some of root's")
	}
	return nil
}
