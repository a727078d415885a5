package transfer

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/record"
)

// keptPrefix starts the names of the objects that hold kept files.
const keptPrefix = "kept/"

// resultsOf names the kept files of an attempt. A stale attempt thus cannot replace those of the stored one.
func resultsOf(run record.Run) string {
	return fmt.Sprintf("%s%s/%d", keptPrefix, run.ID, protocol.AttemptOf(run).Number)
}

// AttemptOf gives the attempt whose kept files an object holds, if it holds any.
func AttemptOf(o transport.Object) (attempt protocol.Attempt, kept bool) {
	name, kept := strings.CutPrefix(o.Name, keptPrefix)
	id, digits, _ := strings.Cut(name, "/")
	number, err := strconv.Atoi(digits)
	return protocol.Attempt{ID: protocol.ID(id), Number: number}, kept && err == nil
}

// SendResults stores the folder of a run's kept files.
func SendResults(ctx context.Context, conn *transport.Conn, run record.Run, dir string) error {
	r, w := io.Pipe()
	defer func() { _ = r.Close() }() // which ends the writer
	go func() {
		archive := tar.NewWriter(w)
		w.CloseWithError(errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close()))
	}()
	return conn.Put(ctx, resultsOf(run), r)
}

// ReceiveResults makes dir, which appears whole or not at all, of a run's kept
// files. If dir is there, it is left as it is.
func ReceiveResults(ctx context.Context, conn *transport.Conn, run record.Run, dir string) error {
	if _, err := os.Lstat(dir); err == nil {
		return nil
	}
	temp := filepath.Join(filepath.Dir(dir), ".fetching-"+string(record.NewID()))
	if err := atomicfile.MkdirShared(temp); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temp) }() // gone already, unless the transfer failed
	if err := conn.Get(ctx, resultsOf(run), func(r io.Reader) error { return extract(r, temp) }); err != nil {
		return err
	}
	atomicfile.ShareTree(temp)
	if err := os.Rename(temp, dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// DropResults removes a run's kept files from the server.
func DropResults(ctx context.Context, conn *transport.Conn, run record.Run) error {
	return conn.Delete(ctx, resultsOf(run))
}

// extract writes nothing outside dir, whatever names and links the archive holds.
func extract(r io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }() // it holds no data
	for archive := tar.NewReader(r); err == nil; {
		var h *tar.Header
		h, err = archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, r) // the store checks its digest at the end
			return err
		} else if err != nil {
			break
		}
		switch mode := h.FileInfo().Mode().Perm(); h.Typeflag {
		case tar.TypeDir:
			err = root.MkdirAll(h.Name, mode|0o700)
		case tar.TypeSymlink:
			err = root.Symlink(h.Linkname, h.Name)
		default:
			var f *os.File
			f, err = root.OpenFile(h.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
			if err == nil {
				_, err = io.Copy(f, archive)
				err = errors.Join(err, f.Sync(), f.Close())
			}
		}
	}
	return err
}
