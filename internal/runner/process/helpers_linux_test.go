package process

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/dev/testneed"
)

// TestMain lets the test binary play the wrapper, and programs that a script cannot.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "play" {
		play(os.Args[2], os.Args[3:])
		// Unlike os.Exit, this skips the race detector's pause of a second.
		syscall.Exit(0)
	}
	testneed.DefaultSignals()
	os.Exit(m.Run())
}

func role(args ...string) []string {
	self, _ := os.Executable()
	return append([]string{self, "play"}, args...)
}

func play(part string, args []string) {
	switch part {
	case "worker":
		IfKilled(":") // which starts the reaper before any run
		fallthrough
	case "foreground", "background", "campaign":
		KeepIgnoredSignals()
		timeout, _ := time.ParseDuration(os.Getenv("TIMEOUT"))
		ctx, cancel := context.WithCancel(context.Background())
		if part == "campaign" {
			ForwardSignals(func(syscall.Signal) { cancel() })
		}
		res, err := Run(ctx, Command{
			Args: args, Foreground: part == "foreground", Grace: shortGrace, Timeout: timeout,
			Stdin: os.Stdin, Stdout: io.MultiWriter(os.Stdout), Stderr: os.Stderr,
		})
		cancel()
		fmt.Fprintln(os.Stderr, "ending:", res.Ending, res.ExitCode, err)
		fmt.Fprintln(os.Stderr, "warned:", int(res.Warned))
		DieOf(res.Signal)
		syscall.Exit(res.ExitCode)
	case "listener":
		// It names each signal that it gets, and leaves on SIGUSR2.
		signals := make(chan os.Signal, 16)
		for _, sig := range commonSignals {
			signal.Notify(signals, sig)
		}
		fmt.Println("ready")
		for sig := range signals {
			fmt.Println("got", sig)
			if sig == syscall.SIGUSR2 {
				return
			}
		}
	case "hog":
		// It holds so many megabytes until its input closes.
		n, _ := strconv.Atoi(args[0])
		held, _ := syscall.Mmap(-1, 0, n<<20, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
		for i := 0; i < len(held); i += 4096 {
			held[i] = 1
		}
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "burner":
		for usage := (syscall.Rusage{}); cpuTime(&usage) < burnt; runtime.Gosched() {
			_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		}
		fmt.Println(os.Getpid())
		if len(args) > 0 {
			time.Sleep(time.Hour)
		}
	}
}

// shortGrace is the played wrapper's.
const shortGrace = 50 * time.Millisecond

var commonSignals = slices.Concat(requestSignals, warningSignals)

const burnt = 100 * time.Millisecond

// waitLimit is far longer than anything here takes; it only turns a hang into a failure.
const waitLimit = 30 * time.Second

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(waitLimit); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

func alive(pid int) bool {
	p, ok := readStat(pid)
	return ok && !p.zombie
}

// transcript is the reading end of a program's output.
type transcript struct {
	t *testing.T
	*bufio.Reader
}

func newTranscript(t *testing.T, f *os.File) transcript {
	must(t, f.SetReadDeadline(time.Now().Add(waitLimit)))
	return transcript{t, bufio.NewReader(f)}
}

func (s transcript) line() string {
	s.t.Helper()
	line, err := s.ReadString('\n')
	must(s.t, err)
	return strings.TrimSpace(line)
}

func (s transcript) expect(want string) {
	s.t.Helper()
	if got := s.line(); got != want {
		s.t.Fatalf("got %q, want %q", got, want)
	}
}

func (s transcript) pids(n int) (pids []int) {
	s.t.Helper()
	for range n {
		pid, err := strconv.Atoi(s.line())
		must(s.t, err)
		pids = append(pids, pid)
	}
	return pids
}

func pipe(t *testing.T) (r, w *os.File) {
	r, w, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _, _ = r.Close(), w.Close() })
	return r, w
}

// begin starts c, and returns its output and a function that stops it.
func begin(t *testing.T, c Command) (transcript, func() Result) {
	r, w := pipe(t)
	c.Stdout = w
	ctx, cancel := context.WithCancel(t.Context())
	var res Result
	done := make(chan struct{})
	go func() {
		defer close(done)
		var err error
		res, err = Run(ctx, c)
		if err != nil {
			t.Error(err)
		}
	}()
	stop := func() Result {
		cancel()
		<-done
		return res
	}
	t.Cleanup(func() { stop() })
	return newTranscript(t, r), stop
}

// checkGone also fails on a zombie.
func checkGone(t *testing.T, pids []int) {
	t.Helper()
	for i, pid := range pids {
		if p, ok := readStat(pid); ok {
			t.Errorf("process %d remains: %+v", i, p)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}
