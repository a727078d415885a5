package foreign

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
)

const (
	noticeMark = "surtune: "
	// maxNotices is how many of a command's last notices are kept.
	maxNotices = 8
)

// Command starts surtune.
type Command struct {
	Path string
	Env  []string
	// Spawn starts a program that reads nothing on stdin and has no signal blocked.
	// The library's own threads block them all, which os/exec would pass on.
	Spawn func(argv, env []string, stdout, stderr *os.File) (pid int, err error)
}

// output is what a command has printed.
type output struct {
	stdout []byte
	// notices are surtune's own lines on stderr. The program's are in the run's log.
	notices []string
	// failed is false also where the host has reaped the process, and its exit code is unknown.
	failed bool
}

func (o output) message() string { return strings.Join(o.notices, "; ") }

// run runs surtune, and interrupts it when ctx ends.
func (c Command) run(ctx context.Context, args ...string) (o output, err error) {
	stdout, stdoutEnd, errOut := os.Pipe()
	stderr, stderrEnd, errErr := os.Pipe()
	defer func() { _, _ = stdout.Close(), stderr.Close() }()

	var pid int
	err = errors.Join(errOut, errErr)
	if err == nil {
		pid, err = c.Spawn(slices.Concat([]string{c.Path}, args), c.Env, stdoutEnd, stderrEnd)
	}
	_, _ = stdoutEnd.Close(), stderrEnd.Close()
	if err != nil {
		return o, errorf(BadCall, "cannot start %s, which runs a spec's program: %v; put it on PATH", c.Path, err)
	}

	process, _ := os.FindProcess(pid) // it never fails on Unix
	defer context.AfterFunc(ctx, func() { _ = process.Signal(syscall.SIGINT) })()
	notices := make(chan []string)
	go func() { notices <- readNotices(stderr) }()

	o.stdout, err = io.ReadAll(stdout)
	o.notices = <-notices
	state, _ := process.Wait()
	o.failed = state != nil && !state.Success()
	if err != nil {
		return o, fmt.Errorf("reading from %s: %w", c.Path, err)
	}
	return o, nil
}

func readNotices(stderr io.Reader) (notices []string) {
	lines := bufio.NewReaderSize(stderr, 1<<16)
	for {
		line, _, err := lines.ReadLine() // a longer line comes in pieces
		if err != nil {
			return notices
		}
		if notice, ours := strings.CutPrefix(string(line), noticeMark); ours {
			notices = append(notices[max(0, len(notices)+1-maxNotices):], notice)
		}
	}
}
