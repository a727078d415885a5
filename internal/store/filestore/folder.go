package filestore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/record"
)

// MaxFiles bounds the files, folders and links of one Save, since a run's record lists them.
const MaxFiles = 10_000

// Save stores some files of dir, and folders with all below them. Names are relative to dir. Links stay links.
func (s Store) Save(role record.Role, dir string, names []string) (record.StoredFiles, error) {
	files, err := List(role, dir, names)
	if err != nil {
		return nil, err
	}
	return s.SaveListed(dir, files)
}

// SaveListed is Save for some of what List has given.
func (s Store) SaveListed(dir string, files record.StoredFiles) (record.StoredFiles, error) {
	if len(files) > MaxFiles {
		return nil, fmt.Errorf("there are more than %d files; pack them into one", MaxFiles)
	}
	if err := s.holds(files.Size()); err != nil {
		return nil, err
	}

	files = slices.Clone(files)
	for i, f := range files {
		if !f.Mode.IsRegular() {
			continue
		}
		stored, err := s.putFile(filepath.Join(dir, f.Name))
		if err != nil {
			return nil, err
		}
		files[i].SHA256, files[i].Size, files[i].CRC = stored.SHA256, stored.Size, stored.CRC
	}
	return files, nil
}

func (s Store) putFile(path string) (record.StoredFile, error) {
	content, err := os.Open(path)
	if err != nil {
		return record.StoredFile{}, err
	}
	defer func() { _ = content.Close() }() // it was only read
	return s.Put(content)
}

// List gives what Save would store, with no checksums. It leaves out pipes and sockets.
func List(role record.Role, dir string, names []string) (files record.StoredFiles, err error) {
	seen := map[string]bool{}
	visit := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || seen[path] || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return err
		}

		f, err := describe(role, dir, path)
		seen[path], files = true, append(files, f)
		return err
	}

	for _, name := range names {
		if err := filepath.WalkDir(filepath.Join(dir, name), visit); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func describe(role record.Role, dir, path string) (record.StoredFile, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return record.StoredFile{}, err
	}

	f := record.StoredFile{Role: role, Mode: info.Mode() & (fs.ModeType | fs.ModePerm)}
	f.Name, err = filepath.Rel(dir, path)
	switch {
	case err != nil:
	case info.Mode().IsRegular():
		f.Size = info.Size()
	case !info.IsDir():
		f.Link, err = os.Readlink(path)
	}
	return f, err
}

// Restore puts copies of stored files into dir, in place of any that have their
// names. If one of them is missing or damaged, it replaces nothing.
func (s Store) Restore(ctx context.Context, files record.StoredFiles, dir string) error {
	return s.restore(ctx, files, dir, move)
}

// Deliver is Restore for a folder of the user's, where a link is written through and not replaced.
func (s Store) Deliver(ctx context.Context, files record.StoredFiles, dir string) error {
	return s.restore(ctx, files, dir, throughLinks(move))
}

func (s Store) restore(ctx context.Context, files record.StoredFiles, dir string, carry carrier) error {
	if len(files) == 0 {
		return nil
	}
	staging := filepath.Join(dir, atomicfile.TempName())
	if err := os.MkdirAll(staging, 0o777); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }() // it is empty, unless there is an error to report

	staged := func(i int) string { return filepath.Join(staging, fmt.Sprint(i)) }
	for i, f := range files {
		if err := s.stage(ctx, f, staged(i)); err != nil {
			return err
		}
	}

	// A fork that is under way holds the files open for writing, and none could be executed.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return install(files, staged, dir, carry)
}

func (s Store) stage(ctx context.Context, f record.StoredFile, path string) error {
	switch {
	case !filepath.IsLocal(f.Name):
		return fmt.Errorf("%q lies outside the run's folder", f.Name)
	case f.Mode.IsDir():
		return nil
	case !f.Mode.IsRegular():
		return os.Symlink(f.Link, path)
	}

	err := writeChecked(path, f, func() (*os.File, error) { return s.open(f) })
	if err != nil && s.Remote != nil {
		err = writeChecked(path, f, func() (*os.File, error) { return s.download(ctx, f) })
	}
	return err
}

// writeChecked makes a copy and never a link, so that an edit to it cannot reach the store.
func writeChecked(path string, f record.StoredFile, open func() (*os.File, error)) error {
	content, err := open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }() // it was only read

	_ = os.Remove(path) // what an earlier try left
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, modeOfCopy(f.Mode))
	if err != nil {
		return err
	}
	return errors.Join(copyChecked(to, content, f), to.Close())
}

// modeOfCopy leaves it to the caller's umask who may read a file, as a program of theirs would.
func modeOfCopy(mode fs.FileMode) fs.FileMode {
	owner := mode.Perm() >> 6
	return owner<<6 | owner<<3 | owner
}
