package cgroup

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/surtune/surtune/internal/runner/process"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fake makes a root folder in which we and process 70, whose parent is given, share the cgroup /job.
func fake(t *testing.T, controllers string, parent int) (root, job string) {
	t.Setenv("SURTUNE_CGROUP", "")
	root = t.TempDir()
	for name, text := range map[string]string{
		"proc/self/cgroup":                         "0::/job\n",
		"proc/70/status":                           fmt.Sprintf("Name:\tsh\nPPid:\t%d\n", parent),
		"sys/fs/cgroup/job/cgroup.controllers":     controllers,
		"sys/fs/cgroup/job/cgroup.procs":           fmt.Sprintln(70, os.Getpid()),
		"sys/fs/cgroup/job/cgroup.subtree_control": "",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, write(root, name, text))
	}
	job = filepath.Join(root, "sys/fs/cgroup/job")
	if os.Geteuid() == 0 {
		if _, err := Adopt(root); err == nil {
			t.Error("root took a cgroup that was not delegated")
		}
		if err := unix.Setxattr(job, "user.delegate", []byte("1"), 0); err != nil {
			t.Skip("cannot mark a folder as delegated:", err)
		}
	}
	return root, job
}

func TestDelegatedTreeGivesEachRunItsLimits(t *testing.T) {
	root, job := fake(t, "cpuset io memory", os.Getpid())
	tree, err := Adopt(root)
	must(t, err)
	g, err := tree.New([]int{2, 5}, 1<<30)
	must(t, err)
	got := fmt.Sprint([]string{
		read(job, "surtune/cgroup.procs"), read(g.Dir, "memory.max"), read(g.Dir, "memory.swap.max"), read(g.Dir,
			"cpuset.cpus"),
	})
	if want := fmt.Sprintf("[%d 1073741824 0 2,5]", os.Getpid()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for events, want := range map[string]bool{
		"oom 0\noom_kill 0\n": false, "oom 0\noom_kill 1\n": false, "max 9\noom 1\noom_kill 3\n": true,
	} {
		must(t, write(g.Dir, "memory.events", events))
		if g.OutOfMemory() != want {
			t.Errorf("%q: want %t", events, want)
		}
	}
}

func TestCgroupThatIsSharedOrPowerlessIsLeftAlone(t *testing.T) {
	for controllers, want := range map[string]string{
		"memory": "other programs share", "hugetlb": "no cgroup v2 controllers",
	} {
		root, job := fake(t, controllers, 69)
		if _, err := Adopt(root); err == nil || !strings.Contains(err.Error(), want) ||
			read(job, "cgroup.subtree_control") != "" {
			t.Errorf("%s: got %v", controllers, err)
		}
	}
}

func TestProgramStartsInARealCgroup(t *testing.T) {
	_, own, _ := strings.Cut(read("/proc/self", "cgroup"), "0::")
	for _, mount := range []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified"} {
		parent := filepath.Join(mount, strings.TrimSpace(own))
		if read(parent, "cgroup.stat") == "" {
			continue
		}
		g, err := (&Tree{dir: parent}).New(nil, 0)
		if err != nil {
			break
		}
		var out bytes.Buffer
		result, err := process.Run(t.Context(), process.Command{
			Args: []string{"cat", "/proc/self/cgroup"}, Cgroup: g.Dir, Stdout: &out,
		})
		g.Remove()
		if _, left := os.Stat(g.Dir); err != nil || result.CgroupErr != nil ||
			!strings.Contains(out.String(), filepath.Base(g.Dir)) || left == nil {
			t.Errorf("got %v, %+v, %q; removed: %v", err, result, out.String(), left != nil)
		}
		return
	}
	t.Skip("no cgroup of version 2 can be made here")
}

func TestNamedCgroupOutOfReachIsRefusedWithTheCause(t *testing.T) {
	root, job := fake(t, "memory", os.Getpid())
	t.Cleanup(func() { access = unix.Access })
	access = func(path string, _ uint32) error {
		if !strings.HasPrefix(path, job+"/") {
			return unix.EACCES
		}
		return nil
	}

	for dir, inReach := range map[string]bool{job + "/runs": true, job + "s": false} {
		must(t, os.Mkdir(dir, 0o755))
		must(t, write(dir, "cgroup.controllers", "memory"))
		t.Setenv("SURTUNE_CGROUP", dir)
		if _, err := Adopt(root); (err == nil) != inReach {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}
