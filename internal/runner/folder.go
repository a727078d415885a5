package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

const privateMode = 0o700

// prepareFolder makes the run's folder and puts the deck in it.
func (a *attempt) prepareFolder(context.Context) (err error) {
	a.deck, err = collect(a.Spec, a.State.Root)
	if err != nil {
		return err
	}

	if a.Dir != "" {
		a.dir = a.Dir
		if err := os.MkdirAll(a.dir, 0o777); err != nil {
			return spec.BadCall("cannot make the folder to run in: %v", err)
		}
		return a.deck.placeAmong(a.dir, a.at, a.State.Root, !a.Traceless)
	}
	if !a.Traceless {
		err := a.preparePrivate(a.State.Root.Work())
		if _, badSpec := errors.AsType[*spec.Error](err); err == nil || badSpec {
			return err
		}
		a.Traceless = true // the state folder is unusable; the caller says so once
	}
	return a.preparePrivate(os.TempDir())
}

func (a *attempt) preparePrivate(parent string) error {
	parent = filepath.Clean(parent)
	keeps := len(a.Spec.Keep) > 0
	if keeps {
		a.FolderPool = nil // the folder's name must protect it
	}
	dir := a.FolderPool.take(parent)
	// A pooled folder may have been cleared away meanwhile.
	if dir == "" || syscall.Access(dir, 0) != nil {
		if err := atomicfile.MkdirShared(parent); err != nil {
			return err
		}
		dir = filepath.Join(parent, statedir.WorkName(a.Run.ID, keeps))
		if a.FolderPool != nil || exists(dir) {
			dir = filepath.Join(parent, statedir.WorkName(record.NewID(), keeps)) // it may outlast a second attempt at this run
		}
		if err := os.Mkdir(dir, privateMode); err != nil {
			return err
		}
	}
	if err := a.deck.place(dir, a.at); err != nil {
		return errors.Join(err, statedir.RemoveFolder(dir))
	}
	a.dir = dir
	return nil
}

// finish saves what must outlive the run, and removes a private folder.
func (a *attempt) finish(ran bool) {
	a.judgeTracing()

	bad := ran && a.Run.Status != record.OK && a.Run.Status != record.Lost
	if bad && !a.Traceless {
		a.saveLog()
	}
	if a.Dir != "" || a.dir == "" {
		return
	}
	if ran && (!bad || !a.tentative) && (!a.handOver() || !a.saveKept()) {
		return
	}
	// The folder of a call that was interrupted may hold its checkpoint.
	worthKeeping := bad && !a.tentative && !a.Unstartable || a.signalled
	if worthKeeping && a.Foreground && !a.Traceless && a.setAside() {
		return
	}
	if a.Run.Status == record.OK && a.FolderPool.put(filepath.Dir(a.dir), a.dir) {
		return
	}
	if err := statedir.RemoveFolder(a.dir); err != nil {
		a.warnf("cannot remove the run's folder: %v", err)
	}
}

// saveKept reports whether the folder now holds nothing that `keep` names.
func (a *attempt) saveKept() bool {
	if len(a.Spec.Keep) == 0 || a.Run.Purpose == record.Reference {
		return true
	}
	dest := KeptFolder(a.Spec.Dir, a.Run.ID)
	unmatched, moved, err := keep(a.Spec, a.dir, dest)
	if moved {
		atomicfile.ShareTree(dest)
		a.Run.Kept, a.Run.KeptFiles = dest, filesUnder(dest)
	}
	if len(unmatched) > 0 && a.Run.Status == record.OK {
		a.warnf("keep: the run wrote nothing that matches %s", spec.Join(unmatched))
	}
	if err != nil {
		a.Run.Kept, a.Run.KeptFiles = a.dir, nil
		a.warnf("keep: %v; the files stay in %s", err, a.dir)
	}
	return err == nil
}

func (a *attempt) saveLog() {
	if len(a.report.Stdout)+len(a.report.Stderr) == 0 {
		return
	}
	var b bytes.Buffer
	fmt.Fprintf(&b, "--- end of stdout\n%s\n--- end of stderr\n%s", a.report.Stdout, a.report.Stderr)
	path := filepath.Join(a.State.Logs(), string(a.Run.ID)+".log")
	if atomicfile.WriteShared(path, b.Bytes()) == nil {
		a.Run.Log = path
	}
}

// setAside keeps the folder of a call that went wrong or was interrupted, if it holds anything to look at.
func (a *attempt) setAside() bool {
	if entries, _ := os.ReadDir(a.dir); len(entries) == 0 {
		return false
	}
	dest := filepath.Join(a.State.Failed(), string(a.Run.ID))
	if atomicfile.MkdirShared(a.State.Failed()) != nil || os.Rename(a.dir, dest) != nil {
		return false
	}
	atomicfile.ShareTree(dest)
	a.Folder = dest
	return true
}
