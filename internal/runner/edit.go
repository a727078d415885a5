package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/format/deckedit"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// maxEdited is the size of the largest deck that is edited, which happens in memory.
const maxEdited = 256 << 20

// addEdits gives each edit to the files that it names. A deck that `files` lacks is taken in.
func (d *deck) addEdits() error {
	for _, e := range d.spec.Edits {
		if len(d.named(e.File.Text)) == 0 {
			for _, source := range slices.DeleteFunc(find(d.spec.Dir, e.File.Text), isNoFile) {
				if err := d.add(e.File, d.nameOf(source), source, nil); err != nil {
					return err
				}
			}
		}

		named := d.named(e.File.Text)
		if len(named) == 0 {
			return d.spec.Errorf(e.File.Line, "edit: there is no file %q in %s or under `files:`; correct the name",
				e.File.Text, d.spec.Dir)
		}
		for _, it := range named {
			if it.template != nil {
				return d.spec.Errorf(e.File.Line, "edit: %s is made from the template %s; put the expression there",
					it.name, filepath.Base(it.source))
			}
			it.edits = append(it.edits, e)
		}
	}

	// The order of the spec's keys has no meaning, and must not reach the fingerprint.
	for _, it := range d.items {
		slices.SortStableFunc(it.edits, func(a, b spec.Edit) int { return strings.Compare(a.Source, b.Source) })
	}
	return nil
}

func isNoFile(path string) bool { return !isFile(path) }

// named gives the files that a name or glob stands for, in the run's folder or from the spec's.
func (d *deck) named(pattern string) (items []*item) {
	pattern = filepath.Clean(pattern)
	var sources []string
	if !filepath.IsLocal(pattern) {
		sources = find(d.spec.Dir, pattern)
	}

	for i, it := range d.items {
		matches, _ := filepath.Match(pattern, it.name) // the spec has checked its globs
		if it.mode.IsRegular() && (matches || it.name == pattern || slices.Contains(sources, it.source)) {
			items = append(items, &d.items[i])
		}
	}
	return items
}

func (d *deck) editedItems() []item {
	return slices.DeleteFunc(slices.Clone(d.items), func(it item) bool { return len(it.edits) == 0 })
}

// locate reads the file at path, which is an item or its copy, and finds the places of the item's edits.
func (d *deck) locate(it item, path string) (*deckedit.Deck, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxEdited {
		return nil, d.editError(it, errors.New("it is larger than 256 MiB; keep the settings in a file of their own"))
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, d.editError(it, err)
	}
	return d.locateIn(it, data)
}

func (d *deck) locateIn(it item, data []byte) (*deckedit.Deck, error) {
	patterns := make([]*regexp.Regexp, len(it.edits))
	for i, e := range it.edits {
		patterns[i] = e.Pattern
	}

	found, err := deckedit.Find(data, patterns)
	return found, d.editError(it, err)
}

func (d *deck) editError(it item, err error) error {
	if fault, ok := errors.AsType[*deckedit.PatternError](err); ok {
		e := it.edits[fault.Pattern]
		return d.spec.Errorf(e.Line, "edit %s: the pattern '%s' %s", it.name, e.Source, fault.Message)
	} else if err != nil {
		return d.spec.Errorf(it.edits[0].File.Line, "edit %s: %v", it.name, err)
	}
	return nil
}

// editValues renders the values of an item's edits.
func (d *deck) editValues(it item, at spec.Point) (deckedit.Values, error) {
	values := deckedit.Values{}
	for i, e := range it.edits {
		value, err := d.spec.Render(e.Value, at)
		if err != nil {
			return nil, d.spec.Errorf(e.Line, "edit %s: %v", it.name, err)
		}
		values[i] = value
	}
	return values, nil
}

// edited gives the content of the file at path with the item's edits made.
func (d *deck) edited(it item, path string, at spec.Point) ([]byte, error) {
	found, err := d.locate(it, path)
	if err != nil {
		return nil, err
	}
	values, err := d.editValues(it, at)
	if err != nil {
		return nil, err
	}

	data, err := found.With(values)
	return data, d.editError(it, err)
}

// editCopies makes the edits in a private folder, to whatever the steps before have left under each name.
// A folder of the user's got its files already edited, since there nothing may be overwritten unasked.
func (a *attempt) editCopies(context.Context) error {
	if a.Dir != "" {
		return nil
	}

	for _, it := range a.deck.editedItems() {
		path := filepath.Join(a.dir, it.name)
		data, err := a.deck.edited(it, path, a.at)
		if err != nil {
			return err
		}

		// A new file, since the old one may be read-only or share its content with another.
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := writeNew(path, strings.NewReader(string(data)), it.mode.Perm()); err != nil {
			return err
		}
	}
	return nil
}

// addFrames makes each edited deck count without the text that every run replaces.
func (f *hashInputs) addFrames(d *deck) error {
	for _, it := range d.editedItems() {
		found, err := d.locate(it, it.source)
		if err != nil {
			return err
		}
		f.sums[it.source] = spec.Digest(found.Frame()...)
	}
	return nil
}

// EditedLines are lines of one of the user's decks, and what a run makes of them.
type EditedLines struct {
	File string
	deckedit.Change
}

// EditedLines lists every line that the spec's edits match, with the values of a run.
func (r Runner) EditedLines(run record.Run) (lines []EditedLines, err error) {
	d, at, err := r.deckAt(run)
	if err != nil {
		return nil, err
	}

	for _, it := range d.editedItems() {
		found, err := d.locate(it, it.source)
		if err != nil {
			return nil, err
		}
		values, err := d.editValues(it, at)
		if err != nil {
			return nil, err
		}
		for _, change := range found.Changes(values) {
			lines = append(lines, EditedLines{it.name, change})
		}
	}
	return lines, nil
}
