// Package journal keeps the record of an app's runs: a folder of immutable JSON
// Lines files with unique names. It takes no lock, so any number of processes
// on any number of hosts may write, read and compact it at once.
package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/record"
)

const (
	suffix        = ".jsonl"
	mergedPrefix  = "merged-"
	answersPrefix = mergedPrefix + answersMark
)

// Journal is the folder that holds one app's runs.
type Journal struct {
	Dir    string
	Prefix string // starts the names of the files that Append writes
	// Inventory is the folder of the receipts by which a lost file is noticed. It may be empty.
	Inventory string
}

// File is the content of one journal file.
type File struct {
	Name   string
	Runs   []record.Run
	Damage []error // a line each; the other lines are in Runs
	// Gap is the time up to which damage, here or since mended, may have taken runs. Mostly it is zero.
	Gap time.Time
	// Unreadable says that the file could not be opened, as when it is closed to this user. Damage says why.
	Unreadable bool

	long map[record.ID][]byte
}

// longLine is the size from which a line is kept beside its run, since encoding it again would take several times that.
const longLine = 1 << 20

// LongLines gives the lines of those runs in some files that hold long fields, as Encode would give them.
func LongLines(files []File) map[record.ID][]byte {
	lines := map[record.ID][]byte{}
	for _, file := range files {
		maps.Copy(lines, file.long)
	}
	return lines
}

func (f *File) add(run record.Run, line []byte) {
	f.Runs = append(f.Runs, run)
	if run.IsGap() && run.Started.After(f.Gap) {
		f.Gap = run.Started
	}
	if len(line) < longLine {
		return
	}

	if f.long == nil {
		f.long = map[record.ID][]byte{}
	}
	f.long[run.ID] = line
}

// Append stores runs in a new file and gives its name. They are on disk when it returns.
func (j Journal) Append(runs ...record.Run) (string, error) {
	var data []byte
	var ids []record.ID
	for _, run := range runs {
		text, err := Encode(run)
		if err != nil {
			return "", err
		}
		if data == nil { // the first line, which may hold long fields, is not copied
			data, text = text, nil
		}
		data, ids = append(append(data, text...), '\n'), append(ids, run.ID)
	}

	name := j.Prefix + labelOf(runs) + string(record.NewID()) + suffix
	return name, j.write(name, data, ids)
}

// write stores the lines of the runs with these IDs, and then their receipt.
func (j Journal) write(name string, lines []byte, ids []record.ID) error {
	err := atomicfile.WriteShared(filepath.Join(j.Dir, name), lines)
	if err == nil && len(ids) > 0 {
		j.writeReceipt(name, len(ids), ids[len(ids)-1])
	}
	return err
}

// List gives the names of the journal's files, sorted.
func (j Journal) List() ([]string, error) {
	d, err := os.Open(j.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}

	var names []string
	entries, err := d.ReadDir(0)
	for _, e := range entries {
		if name := e.Name(); strings.HasSuffix(name, suffix) && !strings.HasPrefix(name, ".") && !e.IsDir() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, errors.Join(err, d.Close())
}

// Read reads one file. The error is fs.ErrNotExist if compaction removed it.
func (j Journal) Read(name string) (File, error) {
	data, err := os.ReadFile(filepath.Join(j.Dir, name))
	if err != nil {
		return File{}, err
	}

	file := File{Name: name, Runs: slices.Grow([]record.Run(nil), bytes.Count(data, []byte(checksumKey)))}
	err = j.eachLine(&file, data, func(text []byte, _ int) error {
		run, err := Decode(text)
		if err == nil {
			file.add(run, text)
		}
		return err
	})
	if err != nil {
		return File{}, err
	}
	return file, nil
}

// eachLine hands over a file's lines with their offsets, and notes as damage those that cannot be taken.
func (j Journal) eachLine(file *File, data []byte, take func(text []byte, offset int) error) error {
	path := filepath.Join(j.Dir, file.Name)
	if len(data) == 0 {
		file.Damage = append(file.Damage, fmt.Errorf("%s: the file is empty", path))
	}

	var number, offset int
	for text := range bytes.Lines(data) {
		number++
		start := offset + len(text) - len(bytes.TrimLeftFunc(text, unicode.IsSpace))
		offset += len(text)
		if err := take(bytes.TrimSpace(text), start); errors.Is(err, ErrNewer) {
			return fmt.Errorf("%s:%d: %w", path, number, err)
		} else if err != nil {
			file.Damage = append(file.Damage, fmt.Errorf("%s:%d: %w", path, number, err))
		}
	}

	if len(file.Damage) > 0 {
		file.Gap = changed(path)
	}
	return nil
}

// ReadNew reads every file that known does not claim, and also gives the names
// of all files. It lists the folder until two listings agree on the merged
// files, because a compaction elsewhere moves runs to a file that an earlier
// listing may have missed.
func (j Journal) ReadNew(known func(name string) bool) (files []File, listed []string, err error) {
	return j.readNew(known, j.Read)
}

func (j Journal) readNew(
	known func(name string) bool, readFile func(name string) (File, error),
) (files []File, listed []string, err error) {
	tried := map[string]bool{}
	for first := true; ; first = false {
		listed, err = j.List()
		if err != nil {
			return nil, nil, err
		}
		fresh := slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return tried[name] || known(name) })
		if !first && !slices.ContainsFunc(fresh, IsMerged) {
			// Runs that arrived meanwhile are left for the next reader.
			return files, slices.DeleteFunc(listed, func(name string) bool { return !tried[name] && !known(name) }), nil
		}
		read, errs := readEach(fresh, readFile)
		for i, name := range fresh {
			tried[name] = true
			switch err := errs[i]; {
			case err == nil:
				files = append(files, read[i])
			case errors.Is(err, ErrNewer):
				return nil, nil, err
			case !vanished(err):
				files = append(files, File{Name: name, Damage: []error{err}, Unreadable: true})
			}
		}
	}
}

// readEach reads some files, a few at a time, since decoding is most of what a long history costs.
func readEach(names []string, readFile func(name string) (File, error)) ([]File, []error) {
	const most = 4
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), most))

	files, errs := make([]File, len(names)), make([]error, len(names))
	for i, name := range names {
		group.Go(func() error {
			files[i], errs[i] = readFile(name)
			return nil
		})
	}
	_ = group.Wait() // errs has them
	return files, errs
}

// ReadAll gives every run that is not undone once, oldest first, with the marks
// of gaps and of undone runs, and any damage that it met.
func (j Journal) ReadAll() (runs []record.Run, damage []error, err error) {
	files, _, err := j.ReadNew(func(string) bool { return false })
	for _, file := range files {
		runs = append(runs, file.Runs...)
		damage = append(damage, file.Damage...)
	}
	return record.InOrder(record.WithoutUndone(runs)), damage, err
}

// IsMerged reports whether compaction wrote the file, so that its runs may
// have been seen before under other file names.
func IsMerged(name string) bool { return strings.HasPrefix(name, mergedPrefix) }
