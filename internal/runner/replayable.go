package runner

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/runner/cache"
	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/filestore"
	"github.com/surtune/surtune/internal/store/record"
)

// Cache gives the cache for calls at these inputs, or nil if the app has none
// or something that it cannot see may decide their result. An exact call is stored, but not replayed.
func (r Runner) Cache(inputs record.Values, exact bool) *cache.Cache {
	if !r.Spec.Cache || r.Typed || r.Dir != "" || r.Stdin.repeated != nil || r.MustRun(inputs) != "" {
		return nil
	}
	return &cache.Cache{
		Spec: r.Spec, Files: r.Files(), Seeded: r.UsesSeed(), Exact: exact, Caller: r.Caller, Reads: r.readPaths,
		KeptFolder: func(id record.ID) string { return KeptFolder(r.Spec.Dir, id) },
	}
}

// UsesSeed reports whether {{seed}} reaches the program.
func (r Runner) UsesSeed() bool {
	d, err := collect(r.Spec, r.State.Root)
	return err != nil || slices.Contains(d.usedNames(), spec.Seed)
}

// recording holds a copy of a stream. Writing to it never fails, so that it cannot disturb the program.
type recording struct {
	file *os.File
	err  error
}

func (r *recording) Write(p []byte) (int, error) {
	if r.file == nil && r.err == nil {
		r.file, r.err = process.UnlinkedFile()
	}
	if r.err == nil {
		_, r.err = r.file.Write(p)
	}
	return len(p), nil
}

func (r *recording) close() {
	if r.file != nil {
		_ = r.file.Close() // it has been stored, or is unwanted
	}
}

// store gives the stored stream, or nothing if it was empty.
func (r *recording) store(to filestore.Store, role record.Role) (record.StoredFiles, error) {
	if r.file == nil || r.err != nil {
		return nil, r.err
	}

	f, err := to.Put(io.NewSectionReader(r.file, 0, filestore.Unlimited))
	f.Role = role
	return record.StoredFiles{f}, err
}

// recordsStreams reports whether the run may be replayed, or a surrogate may learn from what it prints.
func (a *attempt) recordsStreams() bool {
	return a.Run.Cache != nil || a.Spec.Answers(spec.Stdout) && a.Dir == ""
}

// recorded adds a recording to the reader of a stream, if the streams are recorded.
func (a *attempt) recorded(reader io.Writer, r *recording) io.Writer {
	if !a.recordsStreams() {
		return reader
	}
	return io.MultiWriter(reader, r)
}

// storeForReplay puts a valid run in the cache, with all that a replay of it gives.
func (a *attempt) storeForReplay(produced record.StoredFiles) {
	if a.Run.Cache == nil || a.Run.Status != record.OK {
		return
	}

	began := time.Now()
	if !a.changedAnInput() && !a.changedAChoice() {
		a.addToCache(produced)
	}

	use := *a.Run.Cache // other attempts of the call share the original
	use.Storing, a.Run.Cache = time.Since(began).Seconds(), &use
}

func (a *attempt) addToCache(produced record.StoredFiles) {
	store := a.Files()
	if a.Outbox != nil {
		store = *a.Outbox
	}

	keptNames, _ := a.matches(a.Spec.Keep)
	kept, keptErr := store.Save(record.KeptFile, a.dir, keptNames)
	produced, producedErr := store.SaveListed(a.dir, produced)
	stdout, stdoutErr := a.stdout.store(store, record.StdoutFile)
	stderr, stderrErr := a.stderr.store(store, record.StderrFile)
	files, err := slices.Concat(kept, produced, stdout, stderr), cmp.Or(keptErr, producedErr, stdoutErr, stderrErr)
	if err == nil {
		err = store.Send(context.Background(), files)
	}
	if err != nil {
		a.warnf("this result is not cached: %v", err)
		return
	}

	a.Run.Stored = append(a.Run.Stored, files...)
	results := cache.Cache{Spec: a.Spec, Files: a.Files(), Reads: a.readPaths}
	if notice := results.Add(context.Background(), &a.Run); notice != "" {
		a.warnf("%s", notice)
	}
}

// changedAnInput reports whether the program wrote to a file input, as no replay would.
func (a *attempt) changedAnInput() bool {
	for _, v := range a.Spec.Inputs {
		before := a.Run.Inputs[v.Name]
		if before.File == nil {
			continue
		}
		if now, err := a.FileInput(v, before.File.Path, a.dir); err != nil || now.Key() != before.Key() {
			return true
		}
	}
	return false
}

// changedAChoice reports whether an input's choice names a file, and the program wrote to what the fingerprint covers.
func (a *attempt) changedAChoice() bool {
	if !slices.ContainsFunc(a.Spec.Inputs, func(v spec.Variable) bool {
		return v.Shape == spec.List && a.isPresent(a.Run.Inputs[v.Name].Text)
	}) {
		return false
	}

	now, err := a.Fingerprint()
	return err != nil || now != a.Run.Fingerprint
}

// isPresent reports whether a text names something on the disk, as seen from the spec's folder.
func (r Runner) isPresent(text string) bool {
	return text != "" && len(find(r.Spec.Dir, text)) > 0
}
