//go:build amd64 || arm64

package trace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// maxFiles bounds the memory that a program which opens ever new files can cost us.
	maxFiles = 200_000
	// switchTime is about what it costs a process to hand a call to us and get it back.
	switchTime = 30 * time.Microsecond
)

func (t *Tracer) attach() error {
	l, err := listen()
	if err == nil {
		go t.serve(l, unix.Gettid())
	}
	return err
}

// serve notes each call before it takes effect, until the thread starter and all that it started have ended.
func (t *Tracer) serve(l listener, starter int) {
	defer func() { _ = unix.Close(l.fd) }()

	var last uint64
	for n, ok := l.next(); ok; n, ok = l.next() {
		t.mu.Lock()
		began := time.Now()
		if int(n.thread) != starter {
			t.inspect(n, l.barsSetuid)
		}
		if last != 0 && n.id != last+1 {
			t.report.Interfered = true // a signal withdrew a call before we had it
		}
		t.report.Delay += time.Since(began) + switchTime
		t.mu.Unlock()

		last = n.id
		l.resume(n)
	}
}

func (t *Tracer) inspect(n *notification, barsSetuid bool) {
	c := calls[slices.IndexFunc(calls, func(c call) bool { return c.number == n.number })]
	path, err := c.pathIn(n)
	if err != nil {
		t.report.Blind = err
	}
	if path == "" {
		return
	}

	used := c.use(n)
	if used == read {
		path = pythonSource(path)
	}
	f := t.files[path]
	if f == nil {
		f = t.find(path)
	}
	f.use = max(f.use, used)
	if used == executed && barsSetuid && isPrivileged(f) {
		t.report.Interfered = true
	}
}

// find notes the state of a file at its first use.
func (t *Tracer) find(path string) *File {
	f := &File{Path: path}
	if info, err := os.Stat(path); err == nil {
		changed := time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
		f.before, f.recent = info, changed.After(t.began) && changed.Before(time.Now())
		f.Target, _ = filepath.EvalSymlinks(path) // it may have gone already
	}

	if len(t.files) < maxFiles {
		t.files[path] = f
	}
	return f
}

func isPrivileged(program *File) bool {
	_, err := unix.Getxattr(program.Path, "security.capability", nil)
	return err == nil || program.before != nil && program.before.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0
}

// pythonSource gives the source of a compiled module, which Python only looks at while the two agree, or else path.
func pythonSource(path string) string {
	folder, name := filepath.Split(path)
	parent, compiled := strings.CutSuffix(folder, "/__pycache__/")
	if !compiled {
		return path
	}

	module, _, _ := strings.Cut(name, ".")
	return parent + "/" + module + ".py"
}
