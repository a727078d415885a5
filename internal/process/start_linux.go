package process

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"
)

const ioctlUnread = unix.TIOCINQ

func attributes(foreground bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: !foreground, Pdeathsig: syscall.SIGKILL}
}

// onCores calls start with this thread bound to cores, so that the program is
// bound before it counts them or starts a thread.
func onCores(cores []int, start func() error) error {
	if len(cores) == 0 {
		return start()
	}
	var before, wanted unix.CPUSet
	for _, id := range cores {
		if id >= 0 {
			wanted.Set(id)
		}
	}
	err := unix.SchedGetaffinity(0, &before)
	if err == nil {
		err = unix.SchedSetaffinity(0, &wanted)
	}
	if err != nil {
		return fmt.Errorf("cannot bind to cores %v: %w", cores, err)
	}
	defer func() { _ = unix.SchedSetaffinity(0, &before) }()
	return start()
}
