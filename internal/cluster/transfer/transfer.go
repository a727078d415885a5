// Package transfer carries files through the object store, so that clients and
// workers need no shared disk.
package transfer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/runner/fingerprint"
)

// maxItems bounds a manifest, which every worker reads whole.
const maxItems = 100_000

// Describe lists files, and folders with all below them. Links are followed.
func Describe(paths []string, hasher *fingerprint.Hasher) (m protocol.Manifest, err error) {
	seen := map[string]bool{}
	var add func(path string, above []fs.FileInfo) error
	add = func(path string, above []fs.FileInfo) error {
		info, err := os.Stat(path)
		switch {
		case seen[path], len(above) > 0 && errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case len(m) == maxItems:
			return fmt.Errorf("%s: more than %d files would travel to the workers; "+
				"pack them into one, or keep them on a shared disk", path, maxItems)
		case slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			return nil
		}
		seen[path] = true
		item := protocol.Item{Path: path, Mode: info.Mode() & (fs.ModeDir | fs.ModePerm)}
		if !info.IsDir() {
			item.SHA256, _, err = hasher.File(path)
			m = append(m, item)
			return err
		}
		m = append(m, item)
		children, err := os.ReadDir(path)
		for _, child := range children {
			if name := child.Name(); err == nil && !fingerprint.Ignored(name) {
				err = add(filepath.Join(path, name), append(above, info))
			}
		}
		return err
	}
	for _, path := range paths {
		if err := add(path, nil); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(m, func(a, b protocol.Item) int { return strings.Compare(a.Path, b.Path) })
	return m, nil
}

// sentPrefix starts the names of the objects that hold a manifest's files.
const sentPrefix = "sha256/"

// objectOf names a file by its content, so it is stored once however many specs use it.
func objectOf(item protocol.Item) string { return sentPrefix + item.SHA256 }

// Send stores those of a manifest's files that the store lacks.
func Send(ctx context.Context, conn *transport.Conn, m protocol.Manifest) error {
	began := time.Now()
	if err := sendMissing(ctx, conn, m); err != nil || time.Since(began) < transport.Renewal {
		return err
	}

	// Nothing refers to the first files yet, and they have grown old enough to be collected.
	return sendMissing(ctx, conn, m)
}

func sendMissing(ctx context.Context, conn *transport.Conn, m protocol.Manifest) error {
	for _, item := range m {
		if item.Mode.IsDir() {
			continue
		}
		if has, err := conn.Has(ctx, objectOf(item)); err != nil {
			return err
		} else if has {
			continue
		}
		f, err := os.Open(item.Path)
		if err != nil {
			return err
		}
		err = errors.Join(conn.Put(ctx, objectOf(item), &checked{f, sha256.New(), item}), f.Close())
		if err != nil {
			return err
		}
	}
	return nil
}

// checked fails at the end of content that is not the item's.
type checked struct {
	r    io.Reader
	sum  hash.Hash
	item protocol.Item
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.sum.Write(p[:n])
	if errors.Is(err, io.EOF) && hex.EncodeToString(c.sum.Sum(nil)) != c.item.SHA256 {
		err = fmt.Errorf("%s changed on its way to or from the server; try again", c.item.Path)
	}
	return n, err
}

// Under gives where Receive puts the sender's path. The whole layout is kept,
// so relative paths lead where they did.
func Under(root, path string) string { return filepath.Join(root, filepath.Clean("/"+path)) }

// Receive makes a manifest's files under root. It waits for a server that is away.
func Receive(ctx context.Context, conn *transport.Conn, m protocol.Manifest, root string) error {
	for _, item := range m {
		path := Under(root, item.Path)
		var err error
		if item.Mode.IsDir() {
			err = os.MkdirAll(path, item.Mode.Perm()|0o700)
		} else {
			err = receiveFile(ctx, conn, item, path)
		}
		if err != nil {
			return fmt.Errorf("cannot fetch %s: %w", item.Path, err)
		}
	}
	// A fork that is under way holds the files open for writing, and none could be executed.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return nil
}

func receiveFile(ctx context.Context, conn *transport.Conn, item protocol.Item, path string) error {
	err := transport.Retry(ctx, 0, func(ctx context.Context) error {
		return conn.Get(ctx, objectOf(item), func(r io.Reader) error {
			return write(path, item.Mode, &checked{r, sha256.New(), item})
		})
	})
	if errors.Is(err, transport.ErrNoObject) {
		return errors.New("the server no longer has it; run the command again")
	}
	return err
}

func write(path string, mode fs.FileMode, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	_ = os.Remove(path) // what an interrupted transfer left
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Chmod(mode.Perm()), f.Close())
}
