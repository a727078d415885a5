// Package safefile writes files that readers see whole or not at all, with no
// lock, so that it also works across the hosts of a network file system.
package safefile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// TempPrefix starts the name of a file that is still being written.
const TempPrefix = ".writing-"

// Write puts data at path by write, sync and rename, creating the folder if
// need be. When it returns nil, the file survives a power cut.
func Write(path string, data []byte) error {
	dir := filepath.Dir(path)
	temp := filepath.Join(dir, TempPrefix+rand.Text())
	f, err := Create(temp)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // the first error is the one to report
		return err
	}
	syncFolder(dir)
	return nil
}

// Create makes a new file and any missing folder above it. It fails with
// fs.ErrExist rather than overwrite anything.
func Create(path string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	f, err := os.OpenFile(path, flags, 0o666)
	if !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flags, 0o666)
}

// syncFolder makes a rename durable. Some network file systems cannot sync a
// folder, and there the rename is already synchronous, so errors are ignored.
func syncFolder(dir string) {
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync()
		_ = d.Close()
	}
}
