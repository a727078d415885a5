package runner

import (
	"maps"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/format/deckedit"
	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/rewrite"
)

// DeckInputs gives the values that the user's own decks hold for inputs, where edits write those just as they are.
func (r Runner) DeckInputs() (record.Values, error) {
	d, err := collect(r.Spec, r.State.Root)
	if err != nil {
		return nil, err
	}

	present := map[string][]string{}
	for _, it := range d.editedItems() {
		found, err := d.locate(it, it.source)
		if err != nil {
			return nil, err
		}
		for i, e := range it.edits {
			if v := r.Spec.Sets(e); v != nil && v.Shape != spec.File {
				present[v.Name] = append(present[v.Name], found.Present(i)...)
			}
		}
	}

	inputs := record.Values{}
	for name, texts := range present {
		value, err := r.Spec.Input(name).Parse(strings.TrimSpace(texts[0]))
		if err == nil && allMean(texts, texts[0]) {
			inputs[name] = value
		}
	}
	return inputs, nil
}

// allMean reports whether each of some texts is the value, if perhaps as another spelling of a number.
func allMean(texts []string, value string) bool {
	want, isNumber := text.Number(value)
	return !slices.ContainsFunc(texts, func(t string) bool {
		x, ok := text.Number(t)
		return t != value && !(isNumber && ok && x == want)
	})
}

// Rewrite is one of the user's own decks with a run's knobs in it.
type Rewrite struct {
	rewrite.File
	Changes []deckedit.Change
}

// Rewrites gives the decks that change if a run's knobs, and those of its inputs that are named, go into the originals.
// Named also holds the knobs that the user gave.
func (r Runner) Rewrites(run record.Run, named []string) (rewrites []Rewrite, err error) {
	d, at, err := r.deckAt(run)
	if err != nil {
		return nil, err
	}

	for _, it := range d.editedItems() {
		one, err := d.rewrite(it, at, named)
		if err != nil {
			return nil, err
		}
		if len(one.Changes) > 0 {
			rewrites = append(rewrites, one)
		}
	}
	return rewrites, nil
}

func (d *deck) rewrite(it item, at spec.Point, named []string) (r Rewrite, err error) {
	found, err := d.locate(it, it.source)
	if err != nil {
		return r, err
	}
	values, err := d.editValues(it, at)
	if err != nil {
		return r, err
	}

	for i, e := range it.edits {
		lasts, err := d.lasting(e, found.Present(i), at, named)
		if err != nil {
			return r, err
		}
		if !lasts || allMean(found.Present(i), values[i]) || d.needless(e, found.Present(i), at, named) {
			delete(values, i)
		}
	}

	r.Path = it.source
	r.Changes = slices.DeleteFunc(found.Changes(values), deckedit.Change.Same)
	r.Old, _ = found.With(nil) // it was read in that encoding
	r.New, err = found.With(values)
	if err != nil {
		return r, d.editError(it, err)
	}
	return r, d.checkRematch(it, found, values)
}

// lasting reports whether an edit's value belongs in the user's deck: it holds no input that the user did not name.
// One that mixes a knob with such an input does, if the deck has that input already.
func (d *deck) lasting(e spec.Edit, present []string, at spec.Point, named []string) (bool, error) {
	s := d.spec
	names := e.Value.Names()
	unnamed := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return s.Knob(name) != nil || slices.Contains(s.SwitchLists(), name) || slices.Contains(named, name)
	})
	if len(unnamed) == 0 || len(unnamed) == len(names) {
		return len(unnamed) == 0, nil
	}

	usual, err := s.At(at.Inputs, nil)
	if err != nil {
		return false, err
	}
	for _, earlier := range []spec.Point{usual, at} {
		if value, err := s.Render(e.Value, earlier); err == nil && allMean(present, value) {
			return true, nil
		}
	}
	return false, s.Errorf(e.Line, "edit %s: the value for '%s' also depends on %s, and the deck may be meant for "+
		"another one; give %[3]s=VALUE to write it", e.File.Text, e.Source, unnamed[0])
}

// needless reports whether an edit would only spell out a default that the deck omits, or add constant text,
// for a setting that is the default throughout.
func (d *deck) needless(e spec.Edit, present []string, at spec.Point, named []string) bool {
	names := e.Value.Names()
	if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(named, name) }) {
		return false
	}
	return (len(names) == 0 || allMean(present, "")) && d.spec.AreDefaults(at.Inputs, at.Knobs)
}

// checkRematch makes sure that the edits would find the same places in a deck that holds the values.
func (d *deck) checkRematch(it item, found *deckedit.Deck, values deckedit.Values) error {
	written := deckedit.Values{}
	for _, i := range slices.Sorted(maps.Keys(values)) {
		written[i] = values[i]
		data, _ := found.With(written) // all of the values could be encoded
		again, err := d.locateIn(it, data)
		if e := it.edits[i]; err != nil || !slices.Equal(again.Frame(), found.Frame()) {
			return d.spec.Errorf(e.Line, "edit %s: with %q in the deck, the pattern '%s' would match other text or none, "+
				`and later runs would go wrong; widen its group to fit any value, as (\S+) does`, it.name, values[i], e.Source)
		}
	}
	return nil
}
