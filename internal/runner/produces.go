package runner

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/surtune/surtune/internal/runner/restart"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/filestore"
	"github.com/surtune/surtune/internal/store/record"
)

// Delivery says what becomes of the files and streams of runs.
type Delivery struct {
	// Caller is the folder in which a call leaves the files that `produces` names.
	Caller string
	// Outbox, if set, takes them in its place. It has room for all, and a server for its Remote.
	Outbox *filestore.Store
	// Remote is the server's file store, if there is a server.
	Remote filestore.Remote
	// Survey asks for Outcome.Unsupplied.
	Survey bool
}

// Files gives the store of runs' files.
func (r Runner) Files() filestore.Store {
	store := filestore.At(r.State.Root)
	store.Remote = r.Remote
	return store
}

// noteFolder notes what the program finds in its folder, to tell that from what it writes.
func (a *attempt) noteFolder(context.Context) error {
	if a.Dir != "" || len(a.Spec.Produces) == 0 && !a.Survey {
		return nil
	}

	var err error
	a.found, err = a.contents(func(name string) bool {
		return a.Survey || a.placed(name) && spec.Covers(a.Spec.Produces, name)
	})
	if err != nil {
		a.found = contents{} // more is then delivered or surveyed than need be
	}
	return nil
}

// placed reports whether a file of that name is put into the run's folder, from the deck or as a warm start.
func (a *attempt) placed(name string) bool {
	_, inDeck := a.deck.taken[name]
	return inDeck || a.Run.Start.IsWarm() && a.Spec.Warm.Replaces(name)
}

// matches gives the names in the run's folder that some entries stand for, and the entries that stand for none.
func (a *attempt) matches(entries []spec.Entry) (names, unmatched []string) {
	for _, entry := range entries {
		paths := find(a.dir, entry.Text)
		if len(paths) == 0 {
			unmatched = append(unmatched, entry.Text)
		}
		for _, path := range paths {
			name, _ := filepath.Rel(a.dir, path) // both are absolute
			names = append(names, name)
		}
	}
	return names, unmatched
}

// produced lists what `produces` names, and its entries that match nothing. It leaves out
// the placed files that the program did not change, which must not replace the user's own.
func (a *attempt) produced() (files record.StoredFiles, unmatched []string, err error) {
	names, unmatched := a.matches(a.Spec.Produces)
	files, err = filestore.List(record.ProducedFile, a.dir, names)
	return slices.DeleteFunc(files, a.leftOver()), unmatched, err
}

// leftOver gives a test for the files that were put into the run's folder, and are no result of the run.
func (a *attempt) leftOver() func(record.StoredFile) bool {
	state := a.finalState()
	return func(f record.StoredFile) bool {
		return a.placed(f.Name) && a.untouched(f) && !spec.Covers(state, f.Name)
	}
}

// finalState names what a warm run ends with. That is its result, even where it equals its start.
func (a *attempt) finalState() (state []spec.Entry) {
	if !a.Run.Start.IsWarm() {
		return nil
	}

	names, _ := restart.FindState(a.Spec.Warm, a.dir) // saveState has warned of a missing one
	for _, name := range names {
		state = append(state, spec.Entry{Text: name})
	}
	return state
}

func (a *attempt) untouched(f record.StoredFile) bool {
	if a.found == nil {
		return true // the run ended before its program began
	}

	before, found := a.found[f.Name]
	if !found {
		return false
	}
	now, err := a.identify(f)
	return err == nil && now == before
}

// handOver gives a finished run's files to the store and to its caller. It
// reports whether the folder now holds none that the caller is owed.
func (a *attempt) handOver() bool {
	a.readAnsweredFiles()
	if a.Run.Purpose == record.Reference {
		return true
	}
	if a.Survey && a.Run.Status == record.OK {
		a.Unsupplied = a.unsupplied()
	}

	files, unmatched, err := a.produced()
	if len(unmatched) > 0 && a.Run.Status == record.OK {
		a.warnf("produces: the run wrote nothing that matches %s", spec.Join(unmatched))
	}
	if err == nil && len(unmatched) == 0 {
		a.storeForReplay(files)
	}

	if err == nil && a.Run.HasCaller() && a.Run.Status != record.Lost {
		err = a.deliver(files)
	}
	if err != nil {
		a.warnf("produces: %v; the files stay in %s", err, a.dir)
		a.ExitCode = max(a.ExitCode, ExitBadResult)
	}
	return err == nil
}

func (a *attempt) deliver(files record.StoredFiles) error {
	switch {
	case a.Outbox != nil && len(a.Run.Stored.With(record.ProducedFile)) == 0:
		stored, err := a.Outbox.SaveListed(a.dir, files)
		a.Run.Stored = append(a.Run.Stored, stored...)
		return err
	case a.Caller == "":
		return nil
	case len(a.Spec.Keep) > 0 || a.Run.Status != record.OK: // the folder's own are still wanted
		return filestore.Copy(files, a.dir, a.Caller)
	}
	return filestore.Move(files, a.dir, a.Caller)
}

// unsupplied names what the program wrote and a call that does not run would not leave.
func (a *attempt) unsupplied() (names []string) {
	files, _ := filestore.List(record.ProducedFile, a.dir, []string{"."}) // it only serves a hint
	for _, f := range files {
		if f.Mode.IsDir() || spec.Covers(a.Spec.Produces, f.Name) || spec.Covers(a.Spec.Keep, f.Name) || a.untouched(f) {
			continue
		}

		// A new folder is named once, for all that it holds.
		name := f.Name
		if top, _, nested := strings.Cut(name, "/"); nested && a.found[top] == "" {
			name = top
		}
		names = append(names, name)
	}
	return slices.Compact(names)
}

// Delivered reports whether the caller's folder has something for each entry of `produces`.
func (r Runner) Delivered() bool {
	return !slices.ContainsFunc(r.Spec.Produces, func(e spec.Entry) bool { return len(find(r.Caller, e.Text)) == 0 })
}

// namesResult gives an input that names a file which the program may write, or "". Only a run would write it.
func (r Runner) namesResult(inputs record.Values) string {
	for _, v := range r.Spec.Inputs {
		value := inputs[v.Name]
		switch {
		case value.File != nil && spec.Covers(r.Spec.Produces, filepath.Base(value.File.Path)):
			return v.Name
		case value.Kind != record.KindText || value.Text == "":
		case v.Shape == spec.Free && r.mayWrite(value.Text):
			return v.Name
		// The fingerprint covers a file that a choice names, so a change to one that is there already is seen.
		case v.Shape == spec.List && r.mayWrite(value.Text) && (written(r.Spec, value.Text) || !r.isPresent(value.Text)):
			return v.Name
		}
	}
	return ""
}

// mayWrite reports whether a text looks like the name of a file that the program writes.
func (r Runner) mayWrite(text string) bool {
	if written(r.Spec, text) {
		return true
	}
	folder, name := filepath.Split(text)
	if folder != "" {
		return len(find(r.Spec.Dir, folder)) > 0
	}
	return strings.ContainsFunc(filepath.Ext(name), unicode.IsLetter) && (r.Spec.Cache || len(r.Spec.Produces) > 0)
}
