// Package fingerprint hashes the files and programs on which a result depends.
// A digest follows from content alone, never from where the content lies.
package fingerprint

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/surtune/surtune/internal/store/statedir"
)

// smallFile is the size up to which a file that one call names is not worth remembering.
const smallFile = 16 << 10

type digest [sha256.Size]byte

func (d digest) String() string { return hex.EncodeToString(d[:]) }

// A Hasher makes digests and remembers them. It is safe for concurrent use.
type Hasher struct {
	cache cache
	now   func() time.Time

	localDevices sync.Map // see isLocal
}

// New returns a Hasher that remembers in the file at cachePath, which it reads
// when first needed. Any number of processes and hosts may share that file.
// With an empty path it remembers only in memory.
func New(cachePath string) *Hasher {
	return &Hasher{cache: cache{path: cachePath}, now: time.Now}
}

// Save writes the cache file if there is anything to add to it. A failure only
// makes later calls slower.
func (h *Hasher) Save() error { return h.cache.save() }

// File returns the SHA-256 of a regular file, in hex, and its size.
func (h *Hasher) File(path string) (sum string, size int64, err error) {
	return h.regularFile(path, smallFile+1)
}

// FileUpTo is File for a file that later calls will ask about too, and refuses one of more than limit bytes.
func (h *Hasher) FileUpTo(path string, limit int64) (sum string, err error) {
	var st unix.Stat_t
	if err := unix.Stat(path, &st); err != nil {
		return "", &os.PathError{Op: "stat", Path: path, Err: err}
	}
	if st.Mode&unix.S_IFMT != unix.S_IFREG || st.Size > limit {
		return "", fmt.Errorf("%s is no regular file of at most %d bytes", path, limit)
	}

	d, known := h.remembered(path, &st)
	if !known {
		d, _, err = h.file(path)
	}
	return d.String(), err
}

// regularFile remembers the digest only if the file has at least minCached bytes.
func (h *Hasher) regularFile(path string, minCached int64) (sum string, size int64, err error) {
	// Merely opening a named pipe would disturb its writer.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", 0, err
	case info.IsDir():
		return "", 0, fmt.Errorf("%s is a folder, not a file", path)
	case !info.Mode().IsRegular():
		return "", 0, fmt.Errorf("%s is a pipe or a device, which cannot be hashed; save its data to a file", path)
	}

	d, size, err := h.hashFile(path, minCached)
	if err != nil {
		return "", 0, err
	}
	return d.String(), size, nil
}

func (h *Hasher) file(path string) (d digest, size int64, err error) { return h.hashFile(path, 0) }

func fileKey(path string, state stamp) key {
	return keyOf(state.appendTo([]byte("file " + absolute(path))))
}

// isLocal reports whether the file at path, which lies on device, can change only through this host.
func (h *Hasher) isLocal(path string, device uint64) bool {
	local, known := h.localDevices.Load(device)
	if !known {
		local = statedir.Local(path)
		h.localDevices.Store(device, local)
	}
	return local.(bool)
}

// remembered gives the digest of a file in the state st, if the cache has it and a stat can be trusted there.
func (h *Hasher) remembered(path string, st *unix.Stat_t) (d digest, known bool) {
	//nolint:unconvert // Dev is narrower on macOS
	if !h.isLocal(path, uint64(st.Dev)) {
		return d, false
	}

	value := h.cache.get(fileKey(path, stampFrom(st)))
	copy(d[:], value)
	return d, len(value) == len(d)
}

func (h *Hasher) hashFile(path string, minCached int64) (d digest, size int64, err error) {
	var st unix.Stat_t
	if unix.Stat(path, &st) == nil && st.Size >= minCached {
		if d, known := h.remembered(path, &st); known {
			return d, st.Size, nil
		}
	}

	// An open makes NFS fetch the current times, where a stat may give ones a minute old.
	f, err := os.Open(path)
	if err != nil {
		return d, 0, err
	}
	defer func() { _ = f.Close() }()

	now := h.now()
	if err := unix.Fstat(int(f.Fd()), &st); err != nil {
		return d, 0, &os.PathError{Op: "stat", Path: path, Err: err}
	}
	state := stampFrom(&st)
	cacheable := state.size >= minCached && state.settled(now)
	var k key
	if cacheable {
		k = fileKey(path, state)
		if value := h.cache.get(k); len(value) == len(d) {
			return digest(value), state.size, nil
		}
	}

	sum := sha256.New()
	size, err = io.Copy(sum, f)
	if err != nil {
		return d, 0, err
	}
	d = digest(sum.Sum(nil))
	if cacheable && stampOf(path) == state {
		h.cache.put(k, d[:])
	}
	return d, size, nil
}

// absolute does not clean the path, because "link/.." need not be ".".
func absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	dir, err := os.Getwd()
	if err != nil {
		return path
	}
	return dir + "/" + path
}
