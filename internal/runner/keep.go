package runner

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/filestore"
	"github.com/surtune/surtune/internal/store/record"
)

// keep moves the files that the spec's `keep` names from a private folder to
// dest. It gives the entries that matched nothing, and whether anything moved.
func keep(s *spec.Spec, dir, dest string) (unmatched []string, moved bool, err error) {
	var paths []string
	for _, entry := range s.Keep {
		found := find(dir, entry.Text)
		if len(found) == 0 {
			unmatched = append(unmatched, entry.Text)
		}
		paths = append(paths, found...)
	}
	for _, path := range paths {
		name, relErr := filepath.Rel(dir, path)
		if relErr != nil {
			return unmatched, moved, relErr
		}
		if !exists(path) {
			continue // it moved with an earlier entry
		}
		if moveErr := moveKept(name, dir, dest); moveErr != nil {
			err = errors.Join(err, moveErr)
		} else {
			moved = true
		}
	}
	return unmatched, moved, err
}

// moveKept renames a file or folder of dir into dest. Where that cannot work, across file
// systems or onto a folder that an earlier entry began, it moves the files one by one.
func moveKept(name, dir, dest string) error {
	from, to := filepath.Join(dir, name), filepath.Join(dest, name)
	if err := atomicfile.MkdirShared(filepath.Dir(to)); err != nil {
		return err
	}
	err := os.Rename(from, to)
	if !errors.Is(err, syscall.EXDEV) && !errors.Is(err, fs.ErrExist) {
		return err
	}

	files, err := filestore.List(record.KeptFile, dir, []string{name})
	if err == nil {
		err = filestore.Move(files, dir, dest)
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(from)
}
