package process

import "syscall"

const ioctlUnread = 0x4004667f // FIONREAD

func attributes(foreground bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: !foreground}
}

// onCores only calls start: macOS does not bind processes to cores.
func onCores(_ []int, start func() error) error { return start() }
