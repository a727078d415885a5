package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/format/numfile"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/filestore"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
)

// cannotWrite is the refusal of a call whose numbers the gate vouches for.
const cannotWrite = "a file cannot be written as the program would"

// draft is a file as an answer would write it.
type draft struct {
	spec.AnsweredFile
	content []byte
	mode    fs.FileMode
}

// Files gives the store of runs' files.
func (a App) Files() filestore.Store {
	store := filestore.At(a.State.Root)
	store.Remote = a.Remote
	return store
}

// draftFiles writes the predicted files in memory, and puts their numbers, as written, into the
// plan and its forecast. It gives a hint if the gate has refused, and an error if an answer would be unsound.
func (a App) draftFiles(p *Plan, k knowledge) (hint string, err error) {
	for _, f := range a.Spec.AnsweredFiles {
		layout := k.snapshot.Layout.Files[f.Name]
		if len(layout.Slots) != len(p.Means[f.Name]) {
			continue // no run has given the file, so the gate has refused
		}

		fileHint, fileErr := a.draftFile(p, f, layout, candidates(f.Name, layout, k.later))
		hint, err = cmp.Or(hint, fileHint), cmp.Or(err, fileErr)
	}
	return hint, err
}

func (a App) draftFile(
	p *Plan, f spec.AnsweredFile, layout encode.FileLayout, stored record.StoredFiles,
) (hint string, err error) {
	means, bounds := layout.Numbers(p.Run.Inputs, p.Means[f.Name], p.Bounds[f.Name])
	p.Means[f.Name], p.Bounds[f.Name] = means, bounds
	expected := encode.ExpectedOf(p.Verdict.Forecast, f.Name)
	layout.Expect(expected, means)

	template, mode := a.loadTemplate(f, layout.Digest, stored)
	if template == nil {
		return "", fmt.Errorf("the stored layout of %s is missing or damaged", f.Name)
	}
	if p.Verdict.Reason == surrogate.BoundTooWide || p.Verdict.Reason == surrogate.BelowNoise {
		hint = leastCertain(f, template, layout, *expected, bounds)
	}

	content, written, err := template.Fill(unlessConstant(layout, means))
	if err != nil {
		return hint, fmt.Errorf("the numbers do not fit the fields of %s", f.Name)
	}
	p.Means[f.Name], expected.Mean = written, written
	p.drafts = append(p.drafts, draft{f, content, mode})

	return hint, addRounding(f, template, layout, means, written, bounds)
}

// candidates lists the files that may serve as the template: that of a later run, which
// stands in for evicted ones at once, and those that the learner chose.
func candidates(name string, layout encode.FileLayout, later []record.Run) record.StoredFiles {
	for _, r := range slices.Backward(later) {
		if own := r.Layouts[name]; own.Digest == layout.Digest && r.Source == record.FromRun {
			return append(slices.Clone(layout.Templates), own.Template)
		}
	}
	return layout.Templates
}

// loadTemplate gives the first sound file, with the number formats that all of them show, or nil.
func (a App) loadTemplate(
	f spec.AnsweredFile, digest string, stored record.StoredFiles,
) (first *numfile.Template, mode fs.FileMode) {
	for _, file := range stored {
		switch t, err := a.readTemplate(f, file); {
		case err != nil:
		case first != nil:
			first.LearnFormats(t)
		case t.Digest() == digest:
			first, mode = t, file.Mode
		}
	}
	return first, mode
}

func (a App) readTemplate(f spec.AnsweredFile, stored record.StoredFile) (*numfile.Template, error) {
	ctx, cancel := context.WithTimeout(context.Background(), templateTimeout)
	defer cancel()

	file, err := a.Files().Open(ctx, stored)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	return numfile.NewTemplate(content, f.Ignore)
}

// templateTimeout is how long a call waits for a server's copy of a template.
const templateTimeout = 3 * time.Second

// unlessConstant has NaN for each constant, which then keeps the very text that the program wrote.
func unlessConstant(layout encode.FileLayout, means []float64) []float64 {
	values := slices.Clone(means)
	for i, slot := range layout.Slots {
		if slot.Kind == encode.Constant {
			values[i] = math.NaN()
		}
	}
	return values
}

// addRounding widens the bounds by what the file's formats have rounded off, and checks what was written.
func addRounding(
	f spec.AnsweredFile, t *numfile.Template, layout encode.FileLayout, means, written, bounds []float64,
) error {
	for i, slot := range layout.Slots {
		rounding := math.Abs(written[i] - means[i])
		switch {
		case slot.Kind == encode.Learned:
			bounds[i] += rounding
		case slot.Kind == encode.ExactEcho && rounding > 0:
			return fmt.Errorf("no run has shown how a value of %s with so many digits is printed in %s",
				slot.Input, locate(f, t.LineOf(i)))
		case slot.Kind == encode.Constant:
			bounds[i] = rounding // the template may be of a run that has not been learned from
		}

		if bounds[i] > f.Tolerance.At(means[i]) {
			return fmt.Errorf("with the rounding to its format, a number might miss the tolerance in %s",
				locate(f, t.LineOf(i)))
		}
	}
	return nil
}

// leastCertain points to the number that is most to blame if a file's bounds are too wide, or gives "".
func leastCertain(
	f spec.AnsweredFile, t *numfile.Template, layout encode.FileLayout, e surrogate.Expected, bounds []float64,
) string {
	worst, widest := -1, 0.0
	for i, slot := range layout.Slots {
		allowed := f.Tolerance.At(e.Mean[i])
		if slot.Kind == encode.Learned && bounds[i] >= allowed && e.Spread[i]/allowed > widest {
			worst, widest = i, e.Spread[i]/allowed
		}
	}
	if worst < 0 {
		return ""
	}

	hint := fmt.Sprintf("; the least certain number, about %.3g, is in %s", e.Mean[worst], locate(f, t.LineOf(worst)))
	const nearZero = 0.1 // of the slot's scale, which is about its largest size
	if f.Tolerance.Relative && math.Abs(e.Mean[worst]) < nearZero*layout.Slots[worst].Scale {
		return hint + "; near zero, a tolerance must be an amount and not a share"
	}
	return hint + "; if that is a timing or a count that no caller needs, list it under `ignore:`"
}

func locate(f spec.AnsweredFile, line numfile.Line) string {
	if line.Number == 0 {
		return f.Name
	}
	return fmt.Sprintf("line %d of %s (%.80q)", line.Number, f.Name, line.Text)
}

// NameDifferences adds to a layout the first line in which each file's odd run differs, if the files are at hand.
func (a App) NameDifferences(layout encode.Layout) {
	for _, f := range a.Spec.AnsweredFiles {
		l := layout.Files[f.Name]
		odd, err := a.readTemplate(f, l.Odd)
		if err != nil {
			continue
		}
		usual, _ := a.loadTemplate(f, l.Digest, l.Templates)
		if usual == nil {
			continue
		}

		ours, theirs := usual.Difference(odd), odd.Difference(usual)
		switch {
		case ours.Number > 0 && theirs.Number > 0:
			l.Cause += fmt.Sprintf(": line %d is %.80q in one and %.80q in another", ours.Number, ours.Text, theirs.Text)
		case ours.Number+theirs.Number > 0:
			l.Cause += ": only some have " + locate(f, cmp.Or(ours, theirs))
		default:
			continue
		}
		l.Cause += "; if no caller needs such lines, list them under `ignore:`"
		layout.Files[f.Name] = l
	}
}

// deliver stores an answer's files, and leaves them in the caller's folder or, for a caller
// who has none, on the server. The record keeps only the widest bound of each, and not its numbers.
func (a App) deliver(ctx context.Context, answer *record.Run, drafts []draft, caller string) error {
	if len(drafts) == 0 {
		return nil
	}
	store := a.Files()
	answer.Outputs, answer.Bounds = maps.Clone(answer.Outputs), maps.Clone(answer.Bounds)

	for _, d := range drafts {
		file, err := store.Put(bytes.NewReader(d.content))
		if err != nil {
			return err
		}
		file.Role = record.StdoutFile
		if d.Name != spec.Stdout {
			file.Role, file.Name, file.Mode = record.ProducedFile, filepath.Clean(d.Name), d.mode
		}

		answer.Stored = append(answer.Stored, file)
		answer.Bounds[d.Name] = record.Quantity{widestBound(d.Tolerance, answer.Outputs[d.Name], answer.Bounds[d.Name])}
		delete(answer.Outputs, d.Name)
	}

	if caller == "" {
		return store.Send(ctx, answer.Stored)
	}
	return store.Deliver(ctx, answer.Stored.With(record.ProducedFile), caller)
}

// widestBound is an amount or a share, as the tolerance is.
func widestBound(tolerance spec.Tolerance, means, bounds []float64) (widest float64) {
	for i, bound := range bounds {
		if bound > 0 {
			widest = max(widest, min(bound/tolerance.At(means[i]), 1))
		}
	}
	return widest * tolerance.Amount
}
