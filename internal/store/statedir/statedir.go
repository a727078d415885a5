// Package statedir knows the layout of the state folder. Only the journal in it is
// a record; everything else can be deleted and is made again.
package statedir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/journal"
	"github.com/surtune/surtune/internal/store/record"
)

// FolderName is the name of the state folder beside a spec.
const FolderName = ".surtune"

// Root is the absolute path of a state folder.
type Root string

// For gives the state folder of the specs in dir: SURTUNE_DIR if that is set.
func For(dir string) (Root, error) {
	path := os.Getenv("SURTUNE_DIR")
	if path == "" {
		path = filepath.Join(dir, FolderName)
	}
	path, err := filepath.Abs(path)
	return Root(path), err
}

func (r Root) join(names ...string) string {
	return filepath.Join(append([]string{string(r)}, names...)...)
}

// Hashes is the cache of file hashes.
func (r Root) Hashes() string { return r.join("hashes") }

// Work holds the private folders of the runs in progress.
func (r Root) Work() string { return r.join("work") }

// Files is the store of runs' files, by content.
func (r Root) Files() string { return r.join("files") }

// Commands holds the specs made for commands that were tuned without one.
func (r Root) Commands() string { return r.join("commands") }

// Server holds the queue, the secrets and the object store of `serve`.
func (r Root) Server() string { return r.join("server") }

// Share opens what this user has stored to all who may write the state folder, and counts what that
// changed. It leaves alone the server's folder, which holds secrets, and whatever surtune did not put there.
func (r Root) Share() (opened int) {
	for _, name := range []string{
		"apps", "asked", "calibrations", "commands", "damaged", "decoded", "failed", "files", "hashes", "index",
		"inventory", "journal", "logs", "markers", "models", "output", "propagations", "reads", "served", "work",
		"written",
	} {
		opened += atomicfile.ShareTree(r.join(name))
	}
	return opened
}

// Apps lists the apps that have runs.
func (r Root) Apps() ([]string, error) { return r.appsIn("journal") }

// AppsOnRecord is Apps, and also lists those of whose runs only the receipts are left.
func (r Root) AppsOnRecord() ([]string, error) {
	names, err := r.Apps()
	inventoried, _ := r.appsIn("inventory") // receipts are an aid, and may be missing
	return slices.Compact(slices.Sorted(slices.Values(append(names, inventoried...)))), err
}

func (r Root) appsIn(folder string) ([]string, error) {
	entries, err := os.ReadDir(r.join(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, e := range entries {
		if e.IsDir() && !isTemporary(e) {
			names = append(names, e.Name())
		}
	}
	return names, err
}

// App is one app's share of a state folder.
type App struct {
	Root Root
	Name string
	// Question, if set, gives the app snapshots of its own among the specs that share its journal.
	Question string
}

// Journal is the record of the app's runs.
func (a App) Journal() journal.Journal {
	dir := a.Root.join("journal", a.Name)
	if a.IsReplica() {
		return journal.Journal{Dir: dir, Prefix: outboxPrefix}
	}
	return journal.Journal{Dir: dir, Inventory: a.Root.join("inventory", a.Name)}
}

// Entry is the copy of the app's spec.
func (a App) Entry() string { return a.Root.join("apps", a.Name+".json") }

// Snapshots holds the app's models, a file for each fingerprint.
func (a App) Snapshots() string { return a.Root.join("models", a.Name) }

// Snapshot is the file of the models for one fingerprint.
func (a App) Snapshot(fingerprint string) string {
	if a.Question != "" {
		fingerprint += "." + a.Question
	}
	return filepath.Join(a.Snapshots(), fingerprint+".snapshot")
}

// Indexes holds the app's indexes.
func (a App) Indexes() string { return a.Root.join("index", a.Name) }

// Index is where a host keeps its index, if the state folder is on a local disk.
func (a App) Index(host string) string { return filepath.Join(a.Indexes(), host+".db") }

// Learning is the marker of the background learner.
func (a App) Learning() string { return a.Root.join("markers", a.Name, "learning") }

// Audits holds a marker for each audit in progress.
func (a App) Audits() string { return a.Root.join("markers", a.Name, "audits") }

// Served holds notes of how the latest calls were served.
func (a App) Served() string { return a.Root.join("served", a.Name) }

// ServedCalls is the note of the calls that share a key.
func (a App) ServedCalls(key string) string { return filepath.Join(a.Served(), key) }

// Asked holds the trials that `ask` has handed out and `tell` has not yet ended.
func (a App) Asked() string { return a.Root.join("asked", a.Name) }

// Logs holds the end of the streams of each bad run.
func (a App) Logs() string { return a.Root.join("logs", a.Name) }

// Output holds, on a server, the end of the streams of each good run.
func (a App) Output() string { return a.Root.join("output", a.Name) }

// LogsFor gives the folder that holds the log of a run that ended so.
func (a App) LogsFor(status record.Status) string {
	if status == record.OK {
		return a.Output()
	}
	return a.Logs()
}

// Calibration is the latest result of `calibrate`.
func (a App) Calibration() string { return a.Root.join("calibrations", a.Name+".json") }

// Propagation is the latest result of `propagate`.
func (a App) Propagation() string { return a.Root.join("propagations", a.Name+".json") }

// Failed holds the folders of calls that went wrong.
func (a App) Failed() string { return a.Root.join("failed", a.Name) }

// Damaged holds the files that `doctor` has set aside.
func (a App) Damaged() string { return a.Root.join("damaged", a.Name) }
