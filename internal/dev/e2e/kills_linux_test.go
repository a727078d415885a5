package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/surtune/surtune/internal/store/record"
)

// trapVariable holds "EVENTS FOLDER". The kernel then kills the command at the
// very moment of the first such event in that folder, which no timer could hit.
const trapVariable = "SURTUNE_TEST_TRAP"

// The events of F_NOTIFY.
const (
	written = 0x2
	created = 0x4
	deleted = 0x8 // or renamed away
)

func init() {
	if events, folder, set := strings.Cut(os.Getenv(trapVariable), " "); set {
		mask, _ := strconv.Atoi(events)
		// A trap that cannot be set leaves the test with no victim, which it reports.
		fd, _ := unix.Open(folder, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETSIG, int(unix.SIGKILL))
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_NOTIFY, mask)
	}
}

func TestKillingWrappersAndLearnersLosesNoRunAndStoresNoneTwice(t *testing.T) {
	t.Parallel()
	mark := fmt.Sprintf("1001.%d", os.Getpid())
	p := newProject(t, square())
	// A call starts its reaper at its first sample, so the child that escapes waits for that.
	const awaitReaper = `until [ -s "$(find /proc/$PPID/fd -lname '*reaper-list*' 2>/dev/null)" ]; do sleep 0.005; done`
	p.edit("sim", "awk", awaitReaper+"\nsetsid sleep "+mark+" >/dev/null 2>&1 &\nsleep 0.02\nawk")
	random, calls := rand.New(rand.NewPCG(10, 1)), 0
	var reported []record.Run
	var mu sync.Mutex
	killed := map[string]int{}
	// start starts a command with a trap or a fuse, if one is given, and gives a function that waits for it.
	start := func(trap string, fuse time.Duration, args ...string) func() {
		cmd := p.command(append(args, "--json")...)
		cmd.Env = append(cmd.Env, trapVariable+"="+trap)
		wait := p.start(cmd)
		if fuse > 0 {
			time.AfterFunc(fuse, func() { _ = cmd.Process.Kill() }) // it may have ended
		}
		return func() {
			r := wait()
			mu.Lock()
			defer mu.Unlock()
			var run record.Run
			if json.Unmarshal([]byte(r.stdout), &run) == nil && run.ID != "" {
				reported = append(reported, run)
			}
			if r.code == 128+int(syscall.SIGKILL) {
				killed[args[0]]++
			} else if r.code != 0 {
				t.Error(r)
			}
		}
	}
	call := func(trap string, fuse time.Duration) func() {
		calls++
		return start(trap, fuse, "run", "app.yaml", scattered(calls), "--exact")
	}
	trap := func(events int, folder string) string { return fmt.Sprint(events, " ", p.path(".surtune/"+folder)) }
	began := time.Now()
	call("", 0)()
	usual := time.Since(began)
	p.ok("learn", "app.yaml")

	// Each step of storing a run, and then of learning and compacting.
	release := p.holdLearner()
	for _, events := range []int{created, written, deleted} {
		call(trap(events, "journal/app"), 0)()
		call(trap(events, "work"), 0)()
	}
	for _, at := range []string{
		trap(written, "index/app"), trap(created, "models/app"), trap(written, "models/app"), trap(deleted, "models/app"),
		trap(created, "journal/app"), trap(written, "journal/app"), trap(deleted, "journal/app"),
	} {
		// A compaction must be due.
		for names, _ := filepath.Glob(p.path(".surtune/journal/app/*.jsonl")); len(names) < 36; names = append(names, "") {
			call("", 0)()
		}
		start(at, 0, "learn", "app.yaml")()
		p.storedOnce(reported)
	}
	if killed["run"] < 5 || killed["learn"] < 7 {
		t.Errorf("the traps killed only %v", killed)
	}
	release()

	// Random points, with several wrappers and learners at once.
	for range 12 {
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(call("", time.Duration(random.Float64()*6*float64(usual))))
		}
		wg.Go(start(trap([]int{created, written, deleted}[random.IntN(3)], "journal/app"),
			time.Duration(random.Float64()*6*float64(usual)), "learn", "app.yaml"))
		wg.Wait()
	}
	p.settle()
	p.storedOnce(reported)
	p.ok("doctor", "app.yaml")
	p.storedOnce(reported)
	if left, _ := filepath.Glob(p.path(".surtune/work/*")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	waitFor(t, "the runs' processes to be gone", func() bool { return survivors(mark) == 0 })
}
