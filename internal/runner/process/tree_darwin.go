package process

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A tree is all the processes of one run that macOS lets us trace: the
// program's session, and the descendants of every member seen so far.
type tree struct {
	leader int
	known  map[int]unix.Timeval // the start times of the members at the last sample
}

func track(_ bool, start func() (int, error)) (*tree, error) {
	pid, err := start()
	return &tree{leader: pid}, err
}

func startOutsider(start func() (int, error)) (int, error) { return start() }

func exclude(int) (include func()) { return func() {} }

func markPattern() string { return "" }

func (t *tree) release() {}

// members lists the live processes.
func (t *tree) members(leaderRuns bool) (members []member) {
	const stopped, zombie = 4, 5
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", unix.Getuid())
	known := map[int]unix.Timeval{}
	for grew := true; grew; {
		grew = false
		for i := range all {
			p := &all[i].Proc
			pid, parent := int(p.P_pid), int(all[i].Eproc.Ppid)
			if _, listed := known[pid]; listed || p.P_stat == zombie {
				continue
			}
			_, inherits := known[parent]
			session, _ := unix.Getsid(pid)
			if inherits || session == t.leader || t.known[pid] == p.P_starttime || leaderRuns && pid == t.leader {
				known[pid], grew = p.P_starttime, true
				members = append(members, member{
					pid: pid, parent: parent, name: unix.ByteSliceToString(p.P_comm[:]), adopted: parent == 1,
					stopped: p.P_stat == stopped, caught: signalSet(p.P_sigcatch), ignored: signalSet(p.P_sigignore),
				})
			}
		}
	}
	t.known = known
	return members
}

// activityOf changes only when a member starts or ends.
func activityOf(members []member) (sum uint64) {
	for _, m := range members {
		sum += uint64(m.pid)
	}
	return sum
}

func waitForCPU([]member) time.Duration { return 0 }

func filesWrittenBy([]member) []string { return nil }

// measureMemory enforces no limit: other processes' memory is out of reach without cgo.
func (t *tree) measureMemory([]member, int64) (over bool) { return false }

// usage covers the program and the children it waited for; the peak is the largest one's.
func (t *tree) usage(leader *syscall.Rusage) (cpu time.Duration, peak int64) {
	return cpuTime(leader), leader.Maxrss
}
