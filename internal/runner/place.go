package runner

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/statedir"
)

// open gives what an item's copy must hold.
func (d *deck) open(it item, at spec.Point) (io.ReadCloser, error) {
	if len(it.edits) > 0 {
		content, err := d.edited(it, it.source, at)
		return io.NopCloser(bytes.NewReader(content)), err
	}
	if it.template == nil {
		return os.Open(it.source)
	}
	content, err := d.spec.Render(*it.template, at)
	if err != nil {
		return nil, &spec.Error{Path: it.source, Message: err.Error()}
	}
	return io.NopCloser(strings.NewReader(content)), nil
}

// place copies the deck into dir, where none of its files may exist yet. The edits are left to editCopies.
func (d *deck) place(dir string, at spec.Point) error {
	for _, it := range d.items {
		it.edits = nil
		if err := d.placeItem(it, filepath.Join(dir, it.name), at); err != nil {
			return err
		}
	}
	return nil
}

func (d *deck) placeItem(it item, path string, at spec.Point) error {
	if it.mode.IsDir() {
		// We must be able to fill the folder, and later to remove it.
		return os.MkdirAll(path, it.mode.Perm()|0o700)
	}
	from, err := d.open(it, at)
	if err != nil {
		return err
	}
	return errors.Join(writeNew(path, from, it.mode.Perm()), from.Close())
}

func writeNew(path string, content io.Reader, mode fs.FileMode) error {
	// A child that another goroutine forks now would inherit the open file, and
	// running the copy would then fail with "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	to, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, content)
	return errors.Join(err, to.Chmod(mode), to.Close())
}

// placeAmong copies the deck into a folder of the user's. A file that is there
// already must either be right, or be one that surtune wrote and nobody has
// changed since. The state folder keeps a note of each such write, if note was set.
func (d *deck) placeAmong(dir string, at spec.Point, state statedir.Root, note bool) error {
	var writes []func() error // made only once nothing stands in the way
	for _, it := range d.items {
		path := filepath.Join(dir, it.name)
		if it.mode.IsDir() {
			writes = append(writes, func() error { return d.placeItem(it, path, at) })
			continue
		}
		wanted, err := digest(d.open(it, at))
		if err != nil {
			return err
		}
		present, err := digest(os.Open(path))
		switch {
		case present == wanted:
			continue
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return err
		case len(it.edits) > 0 && fingerprint.SameFile(path, it.source):
			return spec.BadCall("%s is your own deck, and a run edits only its copy; use another folder, "+
				"or `surtune export --apply` to change the deck itself", path)
		case err == nil && !state.Wrote(path, present):
			return spec.BadCall("%s is in the way of the spec's %s, and surtune did not write it; "+
				"move it, or use another folder", path, it.name)
		}
		writes = append(writes, func() error {
			if present != "" {
				state.ForgetWrite(path, present)
				if err := os.Remove(path); err != nil {
					return err
				}
			}
			if note {
				state.NoteWrite(path, wanted)
			}
			return d.placeItem(it, path, at)
		})
	}
	for _, write := range writes {
		if err := write(); err != nil {
			return err
		}
	}
	return nil
}

func digest(r io.ReadCloser, err error) (string, error) {
	if err != nil {
		return "", err
	}
	h := sha256.New()
	_, err = io.Copy(h, r)
	return hex.EncodeToString(h.Sum(nil)), errors.Join(err, r.Close())
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
