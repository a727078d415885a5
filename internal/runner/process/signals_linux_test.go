package process

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// job is a command in a session of its own.
type job struct {
	transcript
	*exec.Cmd
}

func wrapped(args ...string) []string { return append(role("foreground"), args...) }

// linkedWithEntry is wrapped, for a wrapper that is linked as the Makefile links surtune.
func linkedWithEntry(t *testing.T) func(args ...string) []string {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 has an entry point that records the signal settings")
	}
	path := t.TempDir() + "/wrapper"
	flag := "-ldflags=-E " + reflect.TypeFor[Command]().PkgPath() + ".entry"
	if out, err := exec.Command("go", "test", "-c", "-vet=off", flag, "-o", path).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return func(args ...string) []string { return append([]string{path, "play", "foreground"}, args...) }
}

func TestInheritedSettings(t *testing.T) {
	wrapped := linkedWithEntry(t)
	t.Run("the program has them as it would bare", func(t *testing.T) { checkInheritance(t, wrapped) })
	t.Run("ignored signals leave the run valid", func(t *testing.T) { checkIgnoredSignals(t, wrapped) })
}

func TestWarningThatTheParentIgnoresStaysIgnored(t *testing.T) {
	j := onPipe(t, script(`trap '' USR1; "$@"; exit`, wrapped(script("kill -USR1 $$; echo alive")...)...))
	j.expect("alive")
}

func startJob(t *testing.T, args []string, from, to *os.File, terminal bool) job {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = to, to, to
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: terminal}
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return job{newTranscript(t, from), cmd}
}

func onPipe(t *testing.T, args []string) job {
	r, w := pipe(t)
	return startJob(t, args, r, w, false)
}

// onTerminal also returns a function that types on the terminal, which does not echo.
func onTerminal(t *testing.T, args []string) (job, func(string)) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	must(t, err)
	must(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	must(t, err)
	mode, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	must(t, err)
	mode.Lflag = mode.Lflag&^unix.ECHO | unix.NOFLSH
	must(t, unix.IoctlSetTermios(fd, unix.TCSETS, mode))
	keyboard := os.NewFile(uintptr(fd), "terminal")
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { _, _ = keyboard.Close(), terminal.Close() })
	return startJob(t, args, keyboard, terminal, true), func(keys string) {
		_, err := keyboard.WriteString(keys)
		must(t, err)
	}
}

// awaitWatcher waits until the wrapper's watcher has set its last trap.
func awaitWatcher(t *testing.T, wrapper int) {
	eventually(t, "the watcher is ready", func() bool {
		return slices.ContainsFunc(childLister()(wrapper), func(p procStat) bool {
			var caught uint64
			_, mask, _ := strings.Cut(string(readProc(p.pid, "status")), "SigCgt:")
			_, _ = fmt.Sscanf(mask, "%x", &caught)
			return strings.Contains(string(readProc(p.pid, "cmdline")), watcherScript) &&
				signalSet(caught).has(rareSignals[len(rareSignals)-1])
		})
	})
}

func TestProgramGetsEachSignalOnce(t *testing.T) {
	j, press := onTerminal(t, wrapped(role("listener")...))
	j.expect("ready")
	pid := j.Process.Pid
	awaitWatcher(t, pid)
	// A second copy of any signal would show before, or just after, the one that follows it.
	check := func(sig syscall.Signal) {
		t.Helper()
		j.expect("got " + sig.String())
		must(t, syscall.Kill(pid, syscall.SIGXCPU))
		j.expect("got " + syscall.SIGXCPU.String())
	}
	press("\x03")
	check(syscall.SIGINT)
	press("\x1c")
	check(syscall.SIGQUIT)
	for _, sig := range commonSignals[:5] {
		for _, target := range []int{pid, -pid, pid} {
			must(t, syscall.Kill(target, sig))
			check(sig)
		}
	}
	must(t, syscall.Kill(pid, syscall.SIGUSR2))
	j.expect("got " + syscall.SIGUSR2.String())
	j.expect("ending: stopped 0 <nil>")
}

func TestStormOfSignalsHarmsNothing(t *testing.T) {
	j := onPipe(t, wrapped(script(`trap '' USR1; echo ready; exec sleep 600`)...))
	j.expect("ready")
	awaitWatcher(t, j.Process.Pid)
	for range 20000 {
		must(t, syscall.Kill(-j.Process.Pid, syscall.SIGUSR1))
	}
	must(t, j.Process.Signal(syscall.SIGTERM))
	j.expect("ending: stopped 143 <nil>")
}

func TestHandledWarningIsReported(t *testing.T) {
	j := onPipe(t, wrapped(role("listener")...))
	j.expect("ready")
	must(t, j.Process.Signal(syscall.SIGUSR2))
	j.expect("got " + syscall.SIGUSR2.String())
	j.expect("ending: exited 0 <nil>")
	j.expect(fmt.Sprint("warned: ", int(syscall.SIGUSR2)))
}

func TestTerminatedWrapperEndsTheTreeAndDiesAlike(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT} {
		j := onPipe(t, wrapped(script("setsid sleep 600 & echo $!; exec sleep 600")...))
		pids := j.pids(1)
		must(t, j.Process.Signal(sig))
		j.expect(fmt.Sprintf("ending: stopped %d <nil>", 128+int(sig)))
		checkGone(t, pids)
		_ = j.Wait()
		if status := j.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != sig {
			t.Errorf("%v: the wrapper ended with %v", sig, j.ProcessState)
		}
	}
}

func TestProgramReadsTheTerminalAcrossCtrlZ(t *testing.T) {
	program := script(`echo $$; read line </dev/tty; echo "read $line"`)
	j, press := onTerminal(t, script(`set -m; "$@"; echo suspended; read go; fg >/dev/null`, wrapped(program...)...))
	pid := j.pids(1)[0]
	press("\x1a")
	eventually(t, "the shell takes over", func() bool { return j.line() == "suspended" })
	eventually(t, "the program stops", func() bool {
		return strings.Contains(string(readProc(pid, "status")), "(stopped)")
	})
	press("go\nhello\n")
	j.expect("read hello")
	j.expect("ending: exited 0 <nil>")
}

func TestBackgroundRunIsShieldedFromCtrlC(t *testing.T) {
	j, _ := onTerminal(t, append(role("background"), script(`(: </dev/tty) 2>/dev/null || echo shielded`)...))
	j.expect("shielded")
}

func checkInheritance(t *testing.T, wrapped func(...string) []string) {
	setUp := `trap '' HUP INT QUIT TERM USR1 PIPE XFSZ 40; ulimit -Sn 321; umask 027
		exec 3</dev/null 7</dev/null 9</dev/null; exec env --block-signal=TERM,USR2 "$@"`
	for _, probe := range [][]string{
		{"grep", "-E", "^(SigIgn|SigBlk|Umask)", "/proc/self/status"},
		{"grep", "-v", "file locks", "/proc/self/limits"}, // that one is the run's mark
		{"ls", "/proc/self/fd"},
		{"env"},
	} {
		var outputs []string
		for _, args := range [][]string{probe, wrapped(probe...)} {
			out, err := exec.Command("sh", script(setUp, args...)[1:]...).Output()
			must(t, err)
			outputs = append(outputs, string(out))
		}
		if outputs[0] != outputs[1] {
			t.Errorf("%q gives other output when wrapped", probe)
		}
	}
}

func TestWrapperOutlivesItsClosedOutput(t *testing.T) {
	j := onPipe(t, script(`"$@" | head -n 1 >/dev/null`, wrapped("yes")...))
	j.expect("ending: stopped 141 <nil>")
}

func TestKilledWrapperTakesEvenUnseenProcessesAlongAndNoOthers(t *testing.T) {
	for _, mode := range []string{"foreground", "background", "worker"} {
		other := onPipe(t, append(role("background"), script(escapees+"wait")...))
		others := other.pids(5)

		// The wrapper is stopped before the escapees begin, so no sample can have seen them.
		const unseen = `read go; kill -STOP $PPID; { ` + escapees + `} >&2; wait`
		j, press := onTerminal(t, append(role(mode), script(unseen)...))
		var reaperPID int
		eventually(t, "the reaper is ready", func() bool {
			return slices.ContainsFunc(childLister()(j.Process.Pid), func(p procStat) bool {
				reaperPID = p.pid
				return strings.Contains(string(readProc(p.pid, "cmdline")), reaperScript) && len(readProc(p.pid, "fd/3")) > 0
			})
		})
		press("go\n")
		pids := append(j.pids(5), reaperPID)

		must(t, syscall.Kill(-j.Process.Pid, syscall.SIGKILL))
		eventually(t, "the tree ends", func() bool { return !slices.ContainsFunc(pids, alive) })
		if slices.ContainsFunc(others, func(pid int) bool { return !alive(pid) }) {
			t.Error("another wrapper's process was killed")
		}
	}
}

func checkIgnoredSignals(t *testing.T, wrapped func(...string) []string) {
	program := wrapped(script("echo ready; read go")...)
	j, press := onTerminal(t, script(`trap '' HUP INT QUIT TERM USR1 40; exec "$@"`, program...))
	j.expect("ready")
	awaitWatcher(t, j.Process.Pid)

	for _, sig := range append(commonSignals[:5:5], 40) {
		must(t, syscall.Kill(j.Process.Pid, sig))
		must(t, syscall.Kill(-j.Process.Pid, sig))
	}
	press("go\n")
	j.expect("ending: exited 0 <nil>")
	j.expect("warned: 0")
}

func TestRareAndInheritedSignalsReachTheProgramsHandler(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGHUP, syscall.SIGPWR, syscall.SIGSYS, 40} {
		program := script(`trap 'echo got; exit' "$1"; echo ready; while :; do sleep 0.01; done`, fmt.Sprint(int(sig)))
		program = append([]string{"env", "--default-signal"}, program...)
		j := onPipe(t, script(`trap '' HUP; exec "$@"`, wrapped(program...)...))
		j.expect("ready")
		awaitWatcher(t, j.Process.Pid)

		must(t, j.Process.Signal(sig))
		j.expect("got")
	}
}

func TestChildOfAnInterruptedScriptHasTimeForItsCheckpoint(t *testing.T) {
	// The checkpoint outlasts the grace, and is written by a process that the handler starts.
	const child = `trap 'sleep 0.6 && echo saved; exit' TERM USR1; echo ready; while :; do sleep 0.01; done`
	for _, c := range []struct {
		sig  syscall.Signal
		sign int // -1 for the group
	}{{syscall.SIGTERM, 1}, {syscall.SIGTERM, -1}, {syscall.SIGUSR1, -1}} {
		j := onPipe(t, wrapped(script(`sh -c "$1" 2>/dev/null & wait`, child)...))
		j.expect("ready")
		awaitWatcher(t, j.Process.Pid)

		must(t, syscall.Kill(c.sign*j.Process.Pid, c.sig))
		j.expect("saved")
		j.expect(fmt.Sprintf("ending: stopped %d <nil>", 128+int(c.sig)))
	}
}

func TestBackgroundRunIsLeftAloneWhenEveryProcessHadTheSignal(t *testing.T) {
	// A SIGTERM from the wrapper would end the handler's sleep.
	const program = `exec 2>/dev/null; trap 'sleep 0.6 && echo saved; exit' TERM; echo ready; while :; do sleep 0.01; done`
	j := onPipe(t, append(role("campaign"), script(program)...))
	j.expect("ready")
	awaitWatcher(t, j.Process.Pid)

	for _, p := range append(childLister()(j.Process.Pid), procStat{pid: j.Process.Pid}) {
		must(t, syscall.Kill(p.pid, syscall.SIGTERM))
	}
	j.expect("saved")
	j.expect("ending: stopped 0 <nil>")
}

func TestTimeSpentStoppedIsNoTimeout(t *testing.T) {
	const timeout = 1500 * time.Millisecond
	t.Setenv("TIMEOUT", timeout.String())
	program := wrapped(script("echo $$; read go")...)
	whole, pressWhole := onTerminal(t, program)
	whole.pids(1)
	must(t, syscall.Kill(-whole.Process.Pid, syscall.SIGSTOP))
	alone, pressAlone := onTerminal(t, program)
	pid := alone.pids(1)[0]
	must(t, syscall.Kill(pid, syscall.SIGSTOP))

	time.Sleep(timeout + maxLateness) // the pause is what is tested
	must(t, syscall.Kill(-whole.Process.Pid, syscall.SIGCONT))
	must(t, syscall.Kill(pid, syscall.SIGCONT))
	pressWhole("go\n")
	pressAlone("go\n")
	whole.expect("ending: exited 0 <nil>")
	alone.expect("ending: exited 0 <nil>")
}
