package process

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// exit is the end of the program's own process.
type exit struct {
	status syscall.WaitStatus
	usage  syscall.Rusage
	at     time.Time
	err    error
}

// code is the exit code as a shell gives it.
func (e *exit) code() int {
	if e.status.Signaled() {
		return 128 + int(e.status.Signal())
	}
	return e.status.ExitStatus()
}

// start starts the program at path, and arranges for its end to arrive on r.exited.
func (r *run) start(path string, fds []uintptr) error {
	started := make(chan error, 1)
	// The program inherits its cores and signal mask from the thread, and is killed if the
	// thread ends, so no other goroutine may have it meanwhile.
	go onOwnThread(r.Prepare, func() {
		restoreMask := blockInherited()
		err := onCores(r.Cores, func() error { return r.exec(path, fds) })
		restoreMask()
		started <- err
		if err == nil {
			r.exited <- await(r.pid)
		}
	})
	return <-started
}

// onOwnThread calls work on a locked thread. If prepare is set it comes first, and the thread ends with the goroutine.
func onOwnThread(prepare, work func()) {
	runtime.LockOSThread()
	switch {
	case prepare == nil:
		defer runtime.UnlockOSThread()
		work()
	case onFirstThread():
		// That one never ends. While we hold it, the next goroutine must take another.
		defer runtime.UnlockOSThread()
		taken := make(chan struct{})
		go onOwnThread(func() { close(taken); prepare() }, work)
		<-taken
	default:
		prepare()
		work()
	}
}

func (r *run) exec(path string, fds []uintptr) (err error) {
	attr := &syscall.ProcAttr{Dir: r.Dir, Env: environment(r.Env), Files: fds, Sys: attributes(r.Foreground)}
	direct, closeCgroup := startIn(r.Cgroup, attr.Sys)
	defer closeCgroup()
	file, args := path, r.Args
	for pause := time.Millisecond; ; {
		r.tree, err = track(r.Foreground, func() (pid int, err error) {
			r.began = time.Now()
			r.pid, err = syscall.ForkExec(file, args, attr)
			return r.pid, err
		})
		switch {
		case err == nil:
			if r.Cgroup != "" && !direct {
				r.result.CgroupErr = os.WriteFile(r.Cgroup+"/cgroup.procs", []byte(strconv.Itoa(r.pid)), 0o644)
			}
			return nil
		case direct:
			// Before Linux 5.7, a process can enter a cgroup only once it runs.
			attr.Sys, direct = attributes(r.Foreground), false
		case errors.Is(err, syscall.ENOEXEC) && file != shell && isText(within(r.Dir, path)):
			file, args = shell, append([]string{shell, path}, r.Args[1:]...)
		case errors.Is(err, syscall.ETXTBSY) && pause < time.Second:
			// A program that was just copied stays open for writing in the
			// child of a concurrent run, until that child execs.
			time.Sleep(pause)
			pause *= 2
		default:
			return explain(&r.Command, path, err)
		}
	}
}

const shell = "/bin/sh"

func await(pid int) (e exit) {
	for {
		_, e.err = syscall.Wait4(pid, &e.status, 0, &e.usage)
		if !errors.Is(e.err, syscall.EINTR) {
			e.at = time.Now()
			return e
		}
	}
}

func cpuTime(u *syscall.Rusage) time.Duration {
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}
