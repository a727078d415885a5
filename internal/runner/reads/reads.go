// Package reads remembers the files that a program was seen to read, and verifies them for each call.
//
// A file counts with the content that it had when it was first seen. While all
// have that content, the fingerprint is the one that the spec alone gives, so
// seeing a file costs no history. Any other content adds a suffix to it.
package reads

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/filestore"
	"github.com/surtune/surtune/internal/store/statedir"
)

// suffixMark parts a fingerprint from the digest of the files that have changed.
const suffixMark = "+"

// Base gives the part of a fingerprint that follows from the spec alone.
func Base(fingerprint string) string {
	base, _, _ := strings.Cut(fingerprint, suffixMark)
	return base
}

// Watch covers what one version of a program reads. Whatever goes wrong in it, calls go on as if it were not there.
type Watch struct {
	// Of is any fingerprint of that version.
	Of     string
	Root   statedir.Root
	Remote filestore.Remote // the server's store, if there is a server
	Hasher *fingerprint.Hasher
	// Home is the spec's folder. Files in it are listed by their names there, so that it may move.
	Home string
}

// Fingerprint gives the fingerprint of a run that started on this machine now.
func (w Watch) Fingerprint() string {
	return w.fingerprint(w.current(), func(f file) string { return w.content(f.Path) })
}

// FingerprintOnWorkers gives the fingerprint of a run that a worker started now.
// Of a file on another host's own disk, it goes by what was last reported.
func (w Watch) FingerprintOnWorkers() string {
	l := w.current()
	elsewhere := l.Host != statedir.Host()
	return w.fingerprint(l, func(f file) string {
		if elsewhere && statedir.Local(w.locate(f.Path)) {
			return f.Latest
		}
		return w.content(f.Path)
	})
}

func (w Watch) fingerprint(l list, content func(file) string) string {
	if len(l.Files) == 0 {
		return w.Of
	}

	var changes []string
	for _, f := range l.Files {
		if f.Own {
			continue
		}
		if now := content(f); now != f.First {
			changes = append(changes, f.Path, now)
		}
	}
	if changes == nil {
		return Base(w.Of)
	}
	return Base(w.Of) + suffixMark + spec.Digest(changes...)
}

// Paths lists the files that calls verify, less those that were only sought.
func (w Watch) Paths() (paths []string) {
	for _, f := range w.current().Files {
		if !f.Own && f.Latest != absent {
			paths = append(paths, w.locate(f.Path))
		}
	}
	return paths
}

// The contents that are no digest.
const (
	absent  = "absent"
	unknown = "unknown" // it changed while it was being read, so it equals no later content
)

// maxHashed is the size above which a file is known by its size and time, since each host would have to read it all.
const maxHashed = 256 << 20

// content identifies what a listed file now holds. It opens no unchanged file on a local disk.
func (w Watch) content(name string) string {
	const digits = 20
	path := w.locate(name)
	sum, err := w.Hasher.FileUpTo(path, maxHashed)
	if err == nil {
		return sum[:digits]
	}

	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return "barred"
	case err != nil:
		return absent
	}
	return fmt.Sprint("unread ", info.Size(), info.ModTime().UnixNano())
}

func (w Watch) locate(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Home, name)
}

func (w Watch) nameOf(path string) string {
	name, _ := strings.CutPrefix(path, w.Home+"/")
	return name
}
