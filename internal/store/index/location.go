package index

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/surtune/surtune/internal/store/statedir"
)

// location keeps the file on a local disk, where bbolt's lock and mmap are safe.
func location(app statedir.App) string {
	if statedir.Local(string(app.Root)) {
		return app.Index(statedir.Host())
	}
	dir := filepath.Join(statedir.LocalTemp(), fmt.Sprintf("surtune-%d", os.Getuid()))
	_ = os.Mkdir(dir, 0o700) // what counts is the check below
	if !privateFolder(dir) {
		return ""
	}
	return filepath.Join(dir, fmt.Sprintf("%s-%x.db", statedir.Host(), sha256.Sum256([]byte(app.Journal().Dir))))
}

// privateFolder reports whether dir is a real folder that only we can write.
func privateFolder(dir string) bool {
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() || info.Mode().Perm()&0o077 != 0 {
		return false
	}
	owner, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(owner.Uid) == os.Getuid()
}
