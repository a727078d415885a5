package worker

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/surtune/surtune/internal/runner/machine"
	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/statedir"
)

// lock locks a file or folder until release is called or this process ends.
func lock(path string, flags int) (release func(), err error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|flags, 0o644)
	if err != nil {
		return func() {}, err
	}
	return func() { _ = f.Close() }, syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

// ClaimCores reports whether no other worker on this host has the very same
// cores. Two that have would bind their runs to the same few of them.
func ClaimCores() (release func(), sole bool) {
	ids, _ := machine.Cores()
	release, err := lock(filepath.Join(statedir.LocalTemp(),
		".surtune-cores-"+spec.Digest(statedir.Host(), fmt.Sprint(ids))),
		os.O_CREATE)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		release()
		return nil, false
	}
	return release, true
}

// NewFolder makes a worker's folder under parent, or under TMPDIR. If this process is killed before
// release is called, all in it but unsent results is removed. Where that failed, as when a whole
// batch job was killed at once, the next worker of the host removes the folder.
func NewFolder(parent string) (dir string, release func(), err error) {
	prefix := "surtune-worker-" + spec.Digest(statedir.Host())[:8] + "-"
	parent, err = filepath.Abs(cmp.Or(parent, os.TempDir()))
	if err == nil {
		err = os.MkdirAll(parent, 0o777)
	}
	if err == nil {
		removeAbandoned(parent, prefix)
		dir, err = os.MkdirTemp(parent, prefix)
	}
	if err == nil {
		dir, err = spec.RealFolder(dir)
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot make a folder for the runs: %w; give another with --dir", err)
	}

	unlock, _ := lock(dir, 0) // where nothing can be locked, no other worker removes it either
	spare := process.IfKilled(removalScript(dir))
	return dir, func() { spare(); unlock() }, nil
}

// removalScript gives a shell script that removes a worker's folder, but for its unsent results.
func removalScript(dir string) string {
	return fmt.Sprintf(`find %[1]s -type d ! -perm -700 -exec chmod u+rwx {} \;
find %[1]s -mindepth 1 -maxdepth 1 ! -name '%[2]s*' -exec rm -rf {} +
rmdir %[1]s`, spec.Quote(dir), unsentPrefix)
}

func removeAbandoned(parent, prefix string) {
	entries, _ := os.ReadDir(parent) // MkdirTemp will say what is wrong
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), prefix) {
			continue
		}
		// A young one may not be locked yet.
		if info, err := e.Info(); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		dir := filepath.Join(parent, e.Name())
		release, err := lock(dir, 0)
		children, _ := os.ReadDir(dir)
		if err == nil && !slices.ContainsFunc(children, func(c os.DirEntry) bool {
			return strings.HasPrefix(c.Name(), unsentPrefix)
		}) {
			_ = statedir.RemoveFolder(dir) // the next worker tries again
		}
		release()
	}
}
