package statedir

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/surtune/surtune/internal/store/atomicfile"
)

// How many of each kind Prune leaves.
const (
	keptLogs      = 200
	keptFailed    = 10
	keptSnapshots = 8
	keptIndexes   = 4
)

// halfWritten is the age at which a file that was never renamed has no writer.
const halfWritten = 24 * time.Hour

// Prune removes all but the newest logs, folders of failed calls, snapshots and
// indexes, and what killed processes have left behind. What this user may not
// remove stays until its owner prunes.
func (a App) Prune() {
	a.RemoveHalfWritten()
	a.Root.PruneWork()

	keepNewest(a.Logs(), keptLogs)
	keepNewest(a.Output(), keptLogs)
	keepNewest(a.Failed(), keptFailed)
	if a.Question == "" {
		keepNewest(a.Snapshots(), keptSnapshots)
	} else {
		keepNewest(a.Snapshots(), 2*keptSnapshots) // each may have a copy with no question in its name
	}
	keepNewest(a.Served(), keptSnapshots)
	keepNewest(a.Indexes(), keptIndexes)
}

// RemoveHalfWritten removes the old files whose writer died before it could
// rename them, and counts them. Nobody was told that these were stored.
func (a App) RemoveHalfWritten() (removed int) {
	for _, dir := range []string{
		string(a.Root), a.Root.Commands(), a.Root.Work(), filepath.Dir(a.Entry()), filepath.Dir(a.Learning()),
		a.Journal().Dir, a.Journal().Inventory, a.Snapshots(), a.Logs(), a.Output(), a.Asked(), a.Audits(), a.Served(),
	} {
		entries, _ := os.ReadDir(dir) // most are made only when needed
		for _, e := range entries {
			if !isTemporary(e) {
				continue
			}

			info, err := e.Info()
			if err == nil && fileTime(dir).Sub(info.ModTime()) > halfWritten && os.Remove(filepath.Join(dir, e.Name())) == nil {
				removed++
			}
		}
	}
	return removed
}

func isTemporary(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), atomicfile.TempPrefix) }

func keepNewest(dir string, n int) {
	entries, _ := os.ReadDir(dir) // it is made only when needed
	entries = slices.DeleteFunc(entries, isTemporary)
	if len(entries) <= n {
		return
	}

	// What is stamped in the future counts as oldest, or it would crowd out all that is new.
	future, changed := fileTime(dir).Add(time.Minute), map[string]time.Time{}
	for _, e := range entries {
		if info, err := e.Info(); err == nil && info.ModTime().Before(future) {
			changed[e.Name()] = info.ModTime()
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return changed[b.Name()].Compare(changed[a.Name()]) })

	for _, e := range entries[n:] {
		_ = RemoveFolder(filepath.Join(dir, e.Name())) // it may be another user's
	}
}

// RemoveFolder also removes what a program made read-only.
func RemoveFolder(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what still fails
		}
		return nil
	})
	return os.RemoveAll(dir)
}
