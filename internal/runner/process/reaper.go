package process

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
)

// The reaper is one idle shell for all of our runs, which it kills if we are
// killed outright. The kernel would take only the programs themselves along.
// It starts with the first background run, or at a foreground run's first sample.
//
// It sleeps until its input closes, and only then reads its list: a nameless
// file whose first line counts the runs and has their process groups and members, and whose rest is
// a script that clears away what they leave. So a run costs it nothing.
// Runs go on without it if it cannot be started.
var reaper struct {
	sync.Mutex
	pid      int           // 0 while there is none
	ended    chan struct{} // closed once it has been waited for
	list     *os.File
	runs     map[*run][]member
	starting int    // background runs that may have a process, but are not yet listed
	last     string // see IfKilled
}

// reaperScript takes a pattern for the runs' marks in /proc/PID/limits, if there
// is one. That also finds the processes that began after our last sample.
const reaperScript = `trap '' HUP INT QUIT TERM USR1 USR2 ALRM XCPU
read -r nothing
read -r runs pids <&3
[ -z "$pids" ] || kill -s KILL -- $pids
[ "${runs:-0}" = 0 ] || pids=unknown
for round in 1 2 3 4 5; do
	[ -n "$pids" ] && [ -n "$1" ] || break
	pids=
	for path in $(grep -ls "$1" /proc/[0-9]*/limits); do
		path=${path#/proc/}
		pids="$pids ${path%/limits}"
	done
	[ -z "$pids" ] || kill -s KILL $pids
done
eval "$(cat <&3)"`

// IfKilled has a shell script run if we end before cancel is called, once our runs have been
// killed and cleared away. There is one such script, and a later one replaces it.
func IfKilled(script string) (cancel func()) {
	set := func(script string) {
		reaper.Lock()
		defer reaper.Unlock()
		if reaper.pid == 0 && script != "" {
			startReaper()
		}

		reaper.last = script
		writeReaperList()
	}
	set(script)
	return func() { set("") }
}

// startListed is start, and lists a background run. Should we be killed in between, its mark gives it away.
func (r *run) startListed(path string, fds []uintptr) error {
	if r.Foreground {
		return r.start(path, fds)
	}
	tellReaper(func() { reaper.starting++ })
	defer tellReaper(func() { reaper.starting-- })

	err := r.start(path, fds)
	if err == nil {
		r.register(nil)
	}
	return err
}

// register lists a run for the reaper, with the members known so far.
func (r *run) register(members []member) {
	tellReaper(func() {
		if reaper.runs == nil {
			reaper.runs = map[*run][]member{}
		}
		reaper.runs[r] = members
	})
}

// tellReaper changes the reaper's list, and first starts one if there is none.
func tellReaper(change func()) {
	reaper.Lock()
	defer reaper.Unlock()
	if reaper.pid == 0 {
		startReaper()
	}

	change()
	writeReaperList()
}

// unregister takes a run off the list, before its pids can be used again. A
// foreground run also ends the reaper, which would outlive the call with the caller's descriptors.
func (r *run) unregister() {
	reaper.Lock()
	defer reaper.Unlock()
	if _, listed := reaper.runs[r]; !listed {
		return
	}
	delete(reaper.runs, r)
	writeReaperList()

	if r.Foreground && len(reaper.runs) == 0 && reaper.pid != 0 {
		select {
		case <-reaper.ended:
		default:
			_ = syscall.Kill(reaper.pid, syscall.SIGKILL)
			<-reaper.ended
		}
		reaper.pid = 0
	}
}

func backgroundRuns() (runs []*run) {
	reaper.Lock()
	defer reaper.Unlock()
	for r := range reaper.runs {
		if !r.Foreground {
			runs = append(runs, r)
		}
	}
	return runs
}

func writeReaperList() {
	if reaper.list == nil {
		return
	}
	line := strconv.AppendInt(make([]byte, 0, 512), int64(len(reaper.runs)+reaper.starting), 10)
	for r, members := range reaper.runs {
		line = strconv.AppendInt(append(line, ' '), int64(-r.pid), 10)
		for _, m := range members {
			line = strconv.AppendInt(append(line, ' '), int64(m.pid), 10)
		}
	}
	line = append(line, '\n')

	for r := range reaper.runs {
		if r.IfKilled != "" {
			line = fmt.Appendf(line, "(%s) &\n", r.IfKilled)
		}
	}
	// The end of a longer list may follow the exit.
	line = fmt.Appendf(line, "wait\n%s\nexit\n", reaper.last)

	if _, err := reaper.list.WriteAt(line, 0); err != nil {
		_ = reaper.list.Truncate(0) // it must not act on a stale list
	}
}

// UnlinkedFile gives a temporary file that lasts just as long as it is open.
func UnlinkedFile() (*os.File, error) {
	f, err := os.CreateTemp("", "surtune-")
	if err == nil {
		_ = os.Remove(f.Name()) // at worst, a file stays
	}
	return f, err
}

func startReaper() {
	var err error
	if reaper.list == nil {
		reaper.list, err = namelessFile()
		if err != nil {
			return
		}
	}
	input, ourEnd, err := os.Pipe()
	if err != nil {
		return
	}
	null, _ := os.OpenFile(os.DevNull, os.O_WRONLY, 0) // without it, those streams are closed
	defer func() { _, _ = input.Close(), null.Close() }()
	pid, err := startOutsider(func() (int, error) {
		return syscall.ForkExec(shell, []string{"sh", "-c", reaperScript, "reaper", markPattern()}, &syscall.ProcAttr{
			Dir: "/", Env: []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")},
			Files: []uintptr{input.Fd(), null.Fd(), null.Fd(), reaper.list.Fd()},
			Sys:   &syscall.SysProcAttr{Setsid: true},
		})
	})
	if err != nil {
		_ = ourEnd.Close()
		return
	}

	ended := make(chan struct{})
	reaper.pid, reaper.ended = pid, ended
	include := exclude(pid)
	go func() {
		await(pid)
		include()
		_ = ourEnd.Close()
		close(ended)

		reaper.Lock()
		defer reaper.Unlock()
		if reaper.ended == ended {
			reaper.pid = 0 // the next sample starts another
		}
	}()
}
