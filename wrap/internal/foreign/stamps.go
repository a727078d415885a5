package foreign

import (
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/surtune/surtune/internal/runner/fingerprint"
)

// tick is longer than a step of the clock by which local files are stamped.
const tick = 20 * time.Millisecond

// stamps notice a change to some files at the cost of a stat for each.
type stamps struct {
	// began is a time before the files were read.
	began time.Time
	files []stamp
	// unsettled says that one was written so lately that another write might leave its stamp as it is.
	unsettled bool
}

type stamp struct {
	path    string
	inode   uint64
	size    int64
	changed unix.Timespec
}

func stampOf(path string) stamp {
	var s unix.Stat_t
	_ = unix.Stat(path, &s) // a missing file has a stamp of zeros
	return stamp{path, s.Ino, s.Size, s.Ctim}
}

// add takes in a file, or a folder with all that a fingerprint covers of it.
func (s *stamps) add(root string) {
	s.addOne(root)
	_ = filepath.WalkDir(root+"/", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == root+"/":
		case entry.IsDir() && fingerprint.Ignored(entry.Name()):
			return fs.SkipDir
		default:
			s.addOne(path)
		}
		return nil
	})
}

func (s *stamps) addOne(path string) {
	file := stampOf(path)
	s.files = append(s.files, file)

	changed := time.Unix(file.changed.Unix())
	s.unsettled = s.unsettled || changed.After(s.began.Add(-tick)) && time.Until(changed) < tick
}

func (s *stamps) unchanged() bool {
	for _, file := range s.files {
		if stampOf(file.path) != file {
			return false
		}
	}
	return !s.unsettled
}
