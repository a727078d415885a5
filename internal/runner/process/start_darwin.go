package process

import (
	"os"
	"syscall"
)

const ioctlUnread = 0x4004667f // FIONREAD

func attributes(foreground bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: !foreground}
}

func startIn(string, *syscall.SysProcAttr) (arranged bool, done func()) { return false, func() {} }

func outputPipe() (r, w *os.File, err error) { return os.Pipe() }

func namelessFile() (*os.File, error) { return UnlinkedFile() }

func ignoredByParent() signalSet { return 0 }

func systemSignals() []syscall.Signal { return nil }

func blockInherited() (restore func()) { return func() {} }

// onCores only calls start: macOS does not bind processes to cores.
func onCores(_ []int, start func() error) error { return start() }

func onFirstThread() bool { return false }
