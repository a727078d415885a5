package fingerprint

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/surtune/surtune/internal/store/statedir"
)

// Tree returns a digest of a file or folder: the names below it, the contents,
// and which files are executable. It follows links, and skips everything named
// .surtune, .git or __pycache__.
func (h *Hasher) Tree(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	node, err := h.node(path, info, nil)
	if err != nil {
		return "", err
	}
	return digest(sha256.Sum256([]byte(node))).String(), nil
}

// node describes what is at path, which lies in the folders above.
func (h *Hasher) node(path string, info fs.FileInfo, above []fs.FileInfo) (string, error) {
	if info.Mode().IsRegular() {
		d, _, err := h.file(path)
		if info.Mode()&0o100 != 0 {
			return "executable " + d.String(), err
		}
		return "file " + d.String(), err
	}
	if !info.IsDir() {
		return "special", nil
	}
	if i := slices.IndexFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }); i >= 0 {
		return fmt.Sprint("up ", len(above)-i), nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	for _, e := range entries {
		if Ignored(e.Name()) {
			continue
		}
		child, node := path+"/"+e.Name(), "broken link"
		target, err := os.Stat(child)
		if err == nil {
			node, err = h.node(child, target, append(above, info))
		} else if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.ENOTDIR) {
			err = nil
		}
		if err != nil {
			return "", err
		}
		fmt.Fprintf(sum, "%s\x00%s\x00", e.Name(), node)
	}
	return "folder " + digest(sum.Sum(nil)).String(), nil
}

// Ignored reports whether an entry of a folder is a tool's own store, and so no part of a program or a case.
func Ignored(name string) bool {
	return name == statedir.FolderName || name == ".git" || name == "__pycache__"
}
