package process

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A tree is all the processes of one run.
//
// While any run is under way we are a subreaper, so an orphan becomes our
// child and no process can leave our descendants. What remains is to tell
// whose orphan it is, after it has changed its session and cleared its
// environment. For that each run has a mark: a value of RLIMIT_LOCKS, which
// Linux passes through every fork and exec but has not enforced since 2.4.
type tree struct {
	leader     int
	thread     int // of ours, which started it
	foreground bool
	mark       uint64
	marked     bool
	known      map[int]uint64 // the start times of the members at the last sample

	cpu  time.Duration // of the orphans that have ended
	peak int64
}

// tracker is the state of our own process that all trees share.
var tracker struct {
	sync.Mutex
	trees     int
	marks     uint64      // handed out so far
	bare      unix.Rlimit // as it is between runs
	wasReaper bool
	// accounted holds our children that are no orphans: the running programs, with
	// their trees, and the reaper. It needs no lock.
	accounted sync.Map
}

// track calls start, which starts a program, and tracks its descendants.
func track(foreground bool, start func() (int, error)) (*tree, error) {
	tracker.Lock()
	defer tracker.Unlock()
	if tracker.trees == 0 {
		tracker.wasReaper = isSubreaper()
		_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
		_ = unix.Getrlimit(unix.RLIMIT_LOCKS, &tracker.bare)
	}
	tracker.trees++

	tracker.marks++
	t := &tree{foreground: foreground, mark: outsiderMark() - 1 - tracker.marks%markBlock, thread: unix.Gettid()}
	t.marked = setMark(t.mark)
	var err error
	t.leader, err = start()
	t.marked = setMark(outsiderMark()) && t.marked
	if err != nil {
		untrack()
		return nil, err
	}
	tracker.accounted.Store(t.leader, t)
	return t, nil
}

// exclude keeps out of all samples a child of ours that belongs to no run, until the result is called.
func exclude(pid int) (include func()) {
	tracker.accounted.Store(pid, nil)
	return func() { tracker.accounted.CompareAndDelete(pid, nil) }
}

// startOutsider calls start at a moment when its process gets no run's mark.
func startOutsider(start func() (int, error)) (int, error) {
	tracker.Lock()
	defer tracker.Unlock()
	if tracker.trees == 0 { // the reaper may start before any run, and needs markPattern
		_ = unix.Getrlimit(unix.RLIMIT_LOCKS, &tracker.bare)
	}
	return start()
}

// Our runs' marks fill one block of this size, so they start with the same digits.
const markBlock = 1_000_000_000

// markDraw sets our block apart from that of any other surtune on the machine.
var markDraw = rand.Uint64()

func roomForBlocks() bool { return tracker.bare.Cur > 1<<50 }

// outsiderMark lies just above our runs' marks and below the bare limit, so that
// it is allowed, and differs from every mark of a surtune that runs us.
func outsiderMark() uint64 {
	if !roomForBlocks() {
		return tracker.bare.Cur - 1
	}
	blocks := min(tracker.bare.Cur, 1<<62) / markBlock
	return (blocks - 1 - markDraw%(blocks/2)) * markBlock
}

// markPattern matches the line of /proc/PID/limits of a process of any of our
// runs, or is empty if no pattern does. The caller holds the lock.
func markPattern() string {
	if !roomForBlocks() {
		return ""
	}
	return fmt.Sprintf(`^Max file locks  *%d[0-9]\{9\} `, outsiderMark()/markBlock-1)
}

func setMark(mark uint64) bool {
	return unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: mark, Max: tracker.bare.Max}) == nil
}

// untrack counts a tree out. The caller holds the lock.
func untrack() {
	tracker.trees--
	if tracker.trees > 0 {
		return
	}
	setMark(tracker.bare.Cur)
	if !tracker.wasReaper {
		_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
	}
}

// release ends the tracking. Processes that are left are reaped whenever they end.
func (t *tree) release() {
	tracker.accounted.CompareAndDelete(t.leader, t)
	for pid := range t.known {
		if isChild(pid) {
			go await(pid)
		}
	}
	tracker.Lock()
	defer tracker.Unlock()
	untrack()
}

// owns reports whether p, a child of ours, belongs to this run.
func (t *tree) owns(p procStat) bool {
	if started, ok := t.known[p.pid]; ok && started == p.started {
		return true
	}
	if !t.foreground {
		if p.session == t.leader {
			return true
		}
		// Another goroutine's child may have been forked while we bore the mark.
		if own, _ := unix.Getsid(0); p.session == own {
			return false
		}
	}
	var limit unix.Rlimit
	return t.marked && unix.Prlimit(p.pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && limit.Cur == t.mark
}

// members lists the live processes, parents first, and reaps the orphans that have ended.
func (t *tree) members(leaderRuns bool) []member {
	if !leaderRuns {
		tracker.accounted.CompareAndDelete(t.leader, t)
	}
	for {
		if !leaderRuns && !hasChildren() {
			t.known = nil
			return nil
		}
		// An orphan that has just ended may have left children that the list misses.
		members, reaped := t.walk(leaderRuns)
		if len(members) > 0 || !reaped {
			return members
		}
	}
}

func (t *tree) walk(leaderRuns bool) (members []member, reaped bool) {
	children := childLister()
	known := make(map[int]uint64, len(t.known))
	add := func(p procStat, adopted bool) {
		if _, twice := known[p.pid]; !twice {
			known[p.pid] = p.started
			members = append(members, member{
				pid: p.pid, parent: p.parent, name: p.name, adopted: adopted, stopped: p.stopped,
				caught: p.caught, ignored: p.unaffectedBy(),
			})
		}
	}
	if leaderRuns {
		// It is a member even where /proc is not mounted.
		p, _ := readStat(t.leader)
		p.pid = t.leader
		add(p, false)
	}
	for _, p := range t.orphanCandidates(children) {
		switch {
		case leaderRuns && p.pid == t.leader, !t.owns(p):
		case p.zombie && t.reap(p.pid):
			reaped = true
		default:
			add(p, true)
		}
	}
	for i := 0; i < len(members); i++ {
		for _, p := range children(members[i].pid) {
			add(p, false)
		}
	}
	t.known = known
	return members, reaped
}

// orphanCandidates lists children of ours among which this run's orphans must be. The
// kernel hands an orphan to our first thread or, before Linux 3.19, to the one
// that started its ancestor, so the other threads and runs need no sample.
func (t *tree) orphanCandidates(children func(int) []procStat) (found []procStat) {
	self := os.Getpid()
	if !kernelListsChildren() {
		return children(self)
	}
	pids := firstThreadChildren()
	if oldKernel() && t.thread != self {
		pids = append(pids, threadChildren(self, t.thread)...)
	}
	for _, pid := range pids {
		if _, known := tracker.accounted.Load(pid); !known {
			if p, ok := readStat(pid); ok {
				found = append(found, p)
			}
		}
	}
	return found
}

func (t *tree) reap(pid int) bool {
	var usage syscall.Rusage
	if got, _ := syscall.Wait4(pid, nil, syscall.WNOHANG, &usage); got != pid {
		return false
	}
	t.cpu += cpuTime(&usage)
	t.notePeak(&usage)
	return true
}

// usage adds the program's own usage, with that of the children it waited for, to the rest.
func (t *tree) usage(leader *syscall.Rusage) (cpu time.Duration, peak int64) {
	t.notePeak(leader)
	return t.cpu + cpuTime(leader), t.peak
}

func hasChildren() bool    { return canWait(unix.P_ALL, 0) }
func isChild(pid int) bool { return canWait(unix.P_PID, pid) }

func canWait(kind, id int) bool {
	var info unix.Siginfo
	err := unix.Waitid(kind, id, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil)
	return !errors.Is(err, unix.ECHILD)
}

func isSubreaper() bool {
	var is int32
	_, _, _ = unix.Syscall(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&is)), 0)
	return is != 0
}
