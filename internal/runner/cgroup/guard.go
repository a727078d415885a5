package cgroup

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Guard keeps our own cgroup below its memory limit, at which the kernel would kill all of its
// processes at once, as it does in a Kubernetes pod. Then no worker would be left to report the run at fault.
type Guard struct {
	root, dir string
	ceiling   int64 // bytes
}

// NewGuard gives nil if our cgroup has no such limit. Root is the folder that holds sys and proc.
func NewGuard(root string) *Guard {
	dir := own(root)
	limit, err := strconv.ParseInt(strings.TrimSpace(read(dir, "memory.max")), 10, 64)
	if dir == "" || err != nil || strings.TrimSpace(read(dir, "memory.oom.group")) != "1" {
		return nil
	}

	margin := min(max(limit/20, 64<<20), limit/4, 1<<30)
	return &Guard{root: root, dir: dir, ceiling: limit - margin}
}

// Watch never returns. The nearer the limit, the more often it looks.
func (g *Guard) Watch() {
	for {
		time.Sleep(g.check())
	}
}

const (
	fastestGrowth = 8 << 30 // bytes a second
	shortestPause = 5 * time.Millisecond
)

// check kills the largest of our descendants if memory is about to run out, and says when to check again.
func (g *Guard) check() time.Duration {
	if room := g.room(); room > 0 {
		return max(shortestPause, time.Duration(min(float64(room)/fastestGrowth, 1)*float64(time.Second)))
	}

	if pid := g.largest(); pid > 0 && syscall.Kill(pid, syscall.SIGKILL) == nil {
		// Its memory takes a while to come back, and no other process must die for that.
		for start := time.Now(); g.room() <= 0 && time.Since(start) < time.Second; {
			time.Sleep(shortestPause)
		}
	}
	return shortestPause
}

// room counts cached files as free, since the kernel drops those first.
func (g *Guard) room() int64 {
	stat := read(g.dir, "memory.stat")
	return g.ceiling - field(stat, "anon") - field(stat, "shmem")
}

// largest gives the process with the most memory among those that we started, or 0.
func (g *Guard) largest() (pid int) {
	parents, sizes := map[int]int{}, map[int]int64{}
	for word := range strings.FieldsSeq(read(g.dir, "cgroup.procs")) {
		member, _ := strconv.Atoi(word)
		status := read(g.root, filepath.Join("proc", word, "status"))
		parents[member], sizes[member] = int(field(status, "PPid:")), field(status, "RssAnon:")+field(status, "RssShmem:")
	}

	var most int64
	for member, size := range sizes {
		ancestor := parents[member]
		for steps := 0; ancestor != 0 && ancestor != os.Getpid() && steps < len(parents); steps++ {
			ancestor = parents[ancestor]
		}
		if ancestor == os.Getpid() && size > most {
			pid, most = member, size
		}
	}
	return pid
}

// field gives the number on the line of a text that starts with a name, or 0.
func field(text, name string) int64 {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 1 && words[0] == name {
			n, _ := strconv.ParseInt(words[1], 10, 64)
			return n
		}
	}
	return 0
}
