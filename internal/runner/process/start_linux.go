package process

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const ioctlUnread = unix.TIOCINQ

func attributes(foreground bool) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: !foreground, Pdeathsig: syscall.SIGKILL}
}

// startIn has a program start in a cgroup, if one is named.
func startIn(cgroup string, attr *syscall.SysProcAttr) (arranged bool, done func()) {
	if cgroup != "" {
		if fd, err := unix.Open(cgroup, unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
			attr.UseCgroupFD, attr.CgroupFD = true, fd
			return true, func() { _ = unix.Close(fd) }
		}
	}
	return false, func() {}
}

// outputPipe is os.Pipe, but spares the program's end a trip through the poller.
func outputPipe() (r, w *os.File, err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, nil, os.NewSyscallError("pipe2", err)
	}
	_, _ = unix.FcntlInt(uintptr(ends[0]), unix.F_SETFL, unix.O_NONBLOCK) // it fails only on a bad descriptor
	return os.NewFile(uintptr(ends[0]), "|0"), os.NewFile(uintptr(ends[1]), "|1"), nil
}

func namelessFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("reaper-list", unix.MFD_CLOEXEC)
	if err != nil {
		return UnlinkedFile()
	}
	return os.NewFile(uintptr(fd), "reaper-list"), nil
}

// systemSignals lists SIGPWR and the real-time signals, less those that the C libraries reserve and Go will not catch.
func systemSignals() []syscall.Signal {
	const firstRealTime, lastRealTime = 35, 64
	signals := []syscall.Signal{syscall.SIGPWR}
	for sig := syscall.Signal(firstRealTime); sig <= lastRealTime; sig++ {
		signals = append(signals, sig)
	}
	return signals
}

// blockInherited gives this thread the signal mask that we started with, for a
// program to inherit. Go has unblocked SIGTERM and others in all its threads.
func blockInherited() (restore func()) {
	var mask, before unix.Sigset_t
	setWord(&mask.Val[0], inheritedBlocked())
	if mask.Val[0] == 0 || unix.PthreadSigmask(unix.SIG_BLOCK, &mask, &before) != nil {
		return func() {}
	}
	return func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) }
}

// setWord serves the masks of both 32-bit and 64-bit systems.
func setWord[W uint32 | uint64](word *W, set signalSet) { *word = W(set) }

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

func onFirstThread() bool { return unix.Gettid() == os.Getpid() }
