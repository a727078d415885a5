package cgroup

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

func TestGuardKillsOnlyOurLargestProcessNearALimitThatWouldKillAll(t *testing.T) {
	root, job := fake(t, "memory", 1)
	must(t, write(job, "memory.max", "1073741824\n"))
	must(t, write(job, "memory.oom.group", "0\n"))
	if NewGuard(root) != nil {
		t.Error("a cgroup in which the kernel kills one process needs no guard")
	}
	must(t, write(job, "memory.oom.group", "1\n"))
	guard := NewGuard(root)

	members := ""
	start := func(parent, kilobytes int) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "sleep", "600")
		must(t, cmd.Start())
		dir := filepath.Join(root, "proc", fmt.Sprint(cmd.Process.Pid))
		must(t, os.Mkdir(dir, 0o755))
		must(t, write(dir, "status", fmt.Sprintf("PPid:\t%d\nRssAnon:\t  %d kB\n", parent, kilobytes)))
		members += fmt.Sprintln(cmd.Process.Pid)
		return cmd
	}
	shell := start(os.Getpid(), 10)
	solver, stranger := start(shell.Process.Pid, 400_000), start(0, 600_000)
	must(t, write(job, "cgroup.procs", members))

	must(t, write(job, "memory.stat", "anon 500000000\nfile 570000000\nshmem 0\n"))
	if guard.check() <= shortestPause {
		t.Error("cached files counted as used")
	}
	must(t, write(job, "memory.stat", "anon 1000000000\nfile 50000000\nshmem 40000000\n"))
	guard.check()

	for cmd, want := range map[*exec.Cmd]syscall.Signal{
		shell: syscall.SIGTERM, solver: syscall.SIGKILL, stranger: syscall.SIGTERM,
	} {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may be dead
		_ = cmd.Wait()
		if got := cmd.ProcessState.Sys().(syscall.WaitStatus).Signal(); got != want {
			t.Errorf("process %d ended by %v, want %v", cmd.Process.Pid, got, want)
		}
	}
}
