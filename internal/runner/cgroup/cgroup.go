// Package cgroup has the kernel enforce a run's memory and cores, where a part of
// the version 2 hierarchy is delegated to us.
package cgroup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Tree is a cgroup below which we make one for each run.
type Tree struct {
	dir string
	// Memory and Cores say which limits it can enforce.
	Memory, Cores bool
}

// Adopt takes over the cgroup that SURTUNE_CGROUP names or, if it is delegated,
// our own. Root is the folder that holds sys and proc. The error says why there is none.
func Adopt(root string) (*Tree, error) {
	dir := own(root)
	if named := os.Getenv("SURTUNE_CGROUP"); named != "" {
		if err := reachable(dir, named); err != nil {
			return nil, err
		}
		return open(named)
	}

	if dir == "" || !slices.ContainsFunc(controllers(dir), wanted) {
		return nil, errors.New("this machine gives us no cgroup v2 controllers")
	}
	if !delegated(dir) {
		return nil, errors.New("our cgroup is not delegated")
	}
	if err := vacate(root, dir); err != nil {
		return nil, err
	}
	return open(dir)
}

// own gives the folder of our cgroup, or "" if we have none of version 2.
func own(root string) string {
	_, group, _ := strings.Cut("\n"+read(root, "proc/self/cgroup"), "\n0::")
	group, _, _ = strings.Cut(group, "\n")
	if group == "" {
		return ""
	}
	return filepath.Join(root, "sys/fs/cgroup", group)
}

// access is replaced by tests, since root may write anywhere.
var access = unix.Access

// reachable checks that we may move programs from one cgroup to another,
// which the kernel allows only to those who may write at their common ancestor.
func reachable(from, to string) error {
	ancestor := from
	for ancestor != filepath.Dir(ancestor) && !strings.HasPrefix(to+"/", ancestor+"/") {
		ancestor = filepath.Dir(ancestor)
	}

	if errors.Is(access(filepath.Join(ancestor, "cgroup.procs"), unix.W_OK), syscall.EACCES) {
		return fmt.Errorf("no program can be moved to SURTUNE_CGROUP from outside the delegated tree (we are in %s)", from)
	}
	return nil
}

func read(dir, name string) string {
	text, _ := os.ReadFile(filepath.Join(dir, name)) // what cannot be read is empty
	return string(text)
}

func write(dir, name, text string) error {
	return os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)
}

func controllers(dir string) []string { return strings.Fields(read(dir, "cgroup.controllers")) }

func wanted(controller string) bool { return controller == "memory" || controller == "cpuset" }

// delegated asks for systemd's mark if we are root, who may write to anyone's cgroup.
func delegated(dir string) bool {
	if os.Geteuid() != 0 {
		return unix.Access(filepath.Join(dir, "cgroup.subtree_control"), unix.W_OK) == nil
	}
	return slices.ContainsFunc([]string{"trusted.delegate", "user.delegate"}, func(name string) bool {
		var value [1]byte
		_, err := unix.Getxattr(dir, name, value[:])
		return err == nil && value[0] == '1'
	})
}

// vacate moves us into a leaf, since a cgroup that shares out controllers may hold no process.
func vacate(root, dir string) error {
	self, pids := strconv.Itoa(os.Getpid()), strings.Fields(read(dir, "cgroup.procs"))
	for _, pid := range pids {
		_, parent, alive := strings.Cut(read(root, "proc/"+pid+"/status"), "\nPPid:\t")
		parent, _, _ = strings.Cut(parent, "\n")
		if pid != self && alive && !slices.Contains(pids, parent) {
			return errors.New("other programs share our cgroup")
		}
	}
	leaf := filepath.Join(dir, "surtune")
	if err := os.MkdirAll(leaf, 0o755); err != nil {
		return err
	}
	for _, pid := range pids {
		if err := write(leaf, "cgroup.procs", pid); err != nil && !errors.Is(err, syscall.ESRCH) {
			return err
		}
	}
	return nil
}

func open(dir string) (*Tree, error) {
	if _, err := os.Stat(filepath.Join(dir, "cgroup.controllers")); err != nil {
		return nil, fmt.Errorf("%s is no cgroup of version 2", dir)
	}
	t := &Tree{dir: dir}
	enable := func(name string) bool {
		return slices.Contains(controllers(dir), name) && write(dir, "cgroup.subtree_control", "+"+name) == nil
	}
	t.Memory, t.Cores = enable("memory"), enable("cpuset")
	return t, nil
}

// Group is the cgroup of one command.
type Group struct{ Dir string }

// New makes a group with those of the limits that the tree can enforce. Zero values are no limit.
func (t *Tree) New(cores []int, memory int64) (*Group, error) {
	dir, err := os.MkdirTemp(t.dir, "run-")
	if err != nil {
		return nil, err
	}
	g := &Group{dir}
	err = os.Chmod(dir, 0o755) // programs read their own limits
	if t.Memory && memory > 0 {
		err = errors.Join(err, write(dir, "memory.max", strconv.FormatInt(memory, 10)))
		// Neither exists on every kernel. Without them a run swaps, or loses only one process.
		_, _ = write(dir, "memory.swap.max", "0"), write(dir, "memory.oom.group", "1")
	}
	if t.Cores && len(cores) > 0 {
		err = errors.Join(err, write(dir, "cpuset.cpus", List(cores)))
	}
	if err != nil {
		g.Remove()
		return nil, err
	}
	return g, nil
}

// List writes CPU ids as a cpuset takes them.
func List(cores []int) string {
	ids := make([]string, len(cores))
	for i, id := range cores {
		ids[i] = strconv.Itoa(id)
	}
	return strings.Join(ids, ",")
}

// OutOfMemory reports whether the kernel killed a process for the group's own limit.
func (g *Group) OutOfMemory() bool {
	events := strings.Split(read(g.Dir, "memory.events"), "\n")
	happened := func(name string) bool {
		return slices.ContainsFunc(events, func(line string) bool {
			return strings.HasPrefix(line, name+" ") && line != name+" 0"
		})
	}
	return happened("oom") && happened("oom_kill")
}

// Remove kills what is left in the group, and removes it. One that stays busy is left behind.
func (g *Group) Remove() {
	for pause := time.Millisecond; errors.Is(syscall.Rmdir(g.Dir), syscall.EBUSY) && pause < time.Second; pause *= 2 {
		_ = write(g.Dir, "cgroup.kill", "1")
		time.Sleep(pause)
	}
}
