// Package child runs the programs that talk to a GPU's driver, and survives their absence, hang or death.
package child

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const maxLine, maxComplaint = 1 << 20, 400

// Program is a running child.
type Program struct {
	Input  *os.File
	Output *bufio.Reader

	name           string
	cmd            *exec.Cmd
	output, errors *os.File
	patience       time.Duration
}

// Find looks for a program beside our own, and then on PATH.
func Find(name string) (string, error) {
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), name)); err == nil {
			return path, nil
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", errors.New(name + " is not installed")
	}
	return path, nil
}

// Start starts the program at path, in an environment.
func Start(path string, env []string, args ...string) (*Program, error) {
	p := &Program{name: filepath.Base(path), cmd: exec.Command(path, args...)}
	// The driver's symbols are bound lazily, so LD_BIND_NOW would end the program at load.
	p.cmd.Env = slices.DeleteFunc(slices.Clone(env), func(e string) bool { return strings.HasPrefix(e, "LD_BIND_NOW=") })
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the user's program

	input, inErr := p.cmd.StdinPipe()
	output, outErr := p.cmd.StdoutPipe()
	complaints, errErr := p.cmd.StderrPipe()
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		return nil, err
	}
	p.Input, p.output, p.errors = input.(*os.File), output.(*os.File), complaints.(*os.File)
	p.Output = bufio.NewReaderSize(output, maxLine)
	return p, p.cmd.Start()
}

// Allow bounds all reading and writing from now on.
func (p *Program) Allow(patience time.Duration) {
	p.patience = patience
	for _, pipe := range []*os.File{p.Input, p.output, p.errors} {
		_ = pipe.SetDeadline(time.Now().Add(patience)) // it fails only on a pipe that we have closed
	}
}

// Line gives the program's next line, or why there is none.
func (p *Program) Line(patience time.Duration) (string, error) {
	p.Allow(patience)
	line, err := p.Output.ReadSlice('\n')
	if err != nil {
		return "", p.Explain(err)
	}
	return strings.TrimSpace(string(line)), nil
}

// Explain says why reading or writing failed, in the program's own words if it left any.
func (p *Program) Explain(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("%s did not answer within %v", p.name, p.patience)
	}
	p.kill() // one that sent nonsense would keep us waiting
	if complaint, _ := bufio.NewReader(io.LimitReader(p.errors, maxComplaint)).ReadString('\n'); complaint != "" {
		return errors.New(strings.TrimSpace(complaint))
	}
	return errors.New(p.name + " ended with no answer")
}

func (p *Program) kill() { _ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL) }

// End kills the program, and gives a channel that is closed once it has let go of its GPU.
// That may never be, since a process that is stuck in a driver cannot even be killed.
func (p *Program) End() <-chan struct{} {
	p.kill()
	gone := make(chan struct{})
	go func() {
		_ = p.cmd.Wait()
		close(gone)
	}()
	return gone
}
