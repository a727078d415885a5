package filestore

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/record"
)

// Move takes files that List has given from one folder to another, as Deliver would put them there.
func Move(files record.StoredFiles, from, to string) error {
	return install(files, func(i int) string { return filepath.Join(from, files[i].Name) }, to, throughLinks(move))
}

// Copy is Move, but leaves the files where they are too.
func Copy(files record.StoredFiles, from, to string) error {
	return install(files, func(i int) string { return filepath.Join(from, files[i].Name) }, to, throughLinks(copyWhole))
}

// A carrier makes a file or link appear whole at a path, in place of any that is there.
type carrier func(f record.StoredFile, from, to string) error

// install carries files to their names in dir, the i-th from source(i), and merges
// folders with those that are there. Links come last, so that no file goes through one.
func install(files record.StoredFiles, source func(i int) string, dir string, carry carrier) error {
	for _, links := range []bool{false, true} {
		for i, f := range files {
			if links != (f.Mode&fs.ModeSymlink != 0) {
				continue
			}
			if err := installOne(f, source(i), filepath.Join(dir, f.Name), carry); err != nil {
				return err
			}
		}
	}
	return nil
}

func installOne(f record.StoredFile, from, to string, carry carrier) error {
	if f.Mode.IsDir() {
		return os.MkdirAll(to, 0o777)
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return carry(f, from, to)
}

// throughLinks makes a carrier write into a link, pipe or device that has a file's name, as a program would.
func throughLinks(carry carrier) carrier {
	return func(f record.StoredFile, from, to string) error {
		there, err := os.Lstat(to)
		if err != nil || there.Mode().IsRegular() || !f.Mode.IsRegular() {
			return carry(f, from, to)
		}
		return copyContent(from, to, os.O_TRUNC, f.Mode.Perm())
	}
}

func move(f record.StoredFile, from, to string) error {
	err := os.Rename(from, to)
	if errors.Is(err, syscall.EXDEV) {
		return copyWhole(f, from, to)
	}
	return err
}

func copyWhole(f record.StoredFile, from, to string) (err error) {
	temp := filepath.Join(filepath.Dir(to), atomicfile.TempName())
	defer func() { _ = os.Remove(temp) }() // gone already, unless there is an error to report

	if f.Mode.IsRegular() {
		err = copyContent(from, temp, os.O_EXCL, f.Mode.Perm())
	} else {
		err = os.Symlink(f.Link, temp)
	}
	if err != nil {
		return err
	}
	return os.Rename(temp, to)
}

func copyContent(from, to string, flag int, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }() // it was only read

	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|flag, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
