package statedir

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Local reports whether path is, or would be once created, on a file system
// that no other host shares, so that locks and memory maps can be trusted.
func Local(path string) bool {
	for {
		var fs unix.Statfs_t
		err := unix.Statfs(path, &fs)
		if err == nil {
			return isLocal(&fs)
		}
		parent := filepath.Dir(path)
		if !errors.Is(err, unix.ENOENT) || parent == path {
			return false
		}
		path = parent
	}
}

// LocalTemp gives a folder for temporary files that are locked or mapped. That is TMPDIR
// unless it is shared, as it must be for runs on several nodes, and this host has one of its own.
func LocalTemp() string {
	for _, dir := range []string{os.TempDir(), "/tmp", "/dev/shm"} {
		if Local(dir) && unix.Access(dir, unix.W_OK) == nil {
			return dir
		}
	}
	return os.TempDir()
}
