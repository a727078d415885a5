package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/surtune/surtune/internal/format/numfile"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// The limits of a file that a surrogate may write. The record of each real run holds its numbers.
const (
	maxAnsweredNumbers = 100_000
	maxAnsweredBytes   = 16 << 20
)

// readAnsweredFiles adds to a valid run the numbers and layouts of the files that a surrogate may write.
// In a folder of the user's, a file may be left from before, and teaches nothing.
func (a *attempt) readAnsweredFiles() {
	if a.Run.Status != record.OK || a.Dir != "" || a.Traceless || len(a.Spec.AnsweredFiles) == 0 {
		return
	}

	a.Run.Layouts = map[string]record.FileLayout{}
	for _, f := range a.Spec.AnsweredFiles {
		layout, err := a.readAnsweredFile(f)
		if err != nil {
			layout.Problem = err.Error()
			a.warnf("produces: %s %v, so no surrogate can write it", f.Name, err)
		}
		layout.Ignore = f.IgnoreText()
		a.Run.Layouts[f.Name] = layout
	}
}

// readAnsweredFile gives an error that completes a sentence which starts with the file's name.
func (a *attempt) readAnsweredFile(f spec.AnsweredFile) (layout record.FileLayout, err error) {
	content, mode, err := a.answeredContent(f.Name)
	if err != nil {
		return layout, err
	}

	t, err := numfile.NewTemplate(content, f.Ignore)
	switch {
	case err != nil:
		return layout, errors.New("is neither text nor a .npy array of floating-point numbers")
	case len(t.Values) == 0:
		return layout, errors.New("holds no number")
	case len(t.Values) > maxAnsweredNumbers:
		return layout, fmt.Errorf("has %d numbers, and the limit is %d", len(t.Values), maxAnsweredNumbers)
	case slices.ContainsFunc(t.Values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }):
		return layout, errors.New("holds a NaN or an infinity")
	}

	a.Run.Outputs[f.Name], layout.Digest = t.Values, t.Digest()
	layout.Template, err = a.storeTemplate(content, mode)
	if err != nil {
		a.warnf("produces: the layout of %s is not stored: %v", f.Name, err)
	}
	return layout, nil
}

func (a *attempt) answeredContent(name string) (content []byte, mode os.FileMode, err error) {
	file := a.stdout.file
	if name != spec.Stdout {
		file, err = a.openWritten(name)
		if err != nil {
			return nil, 0, err
		}
		defer func() { _ = file.Close() }() // it was only read
	} else if file == nil || a.stdout.err != nil {
		return nil, 0, errors.New("was empty, or could not be recorded")
	}

	info, err := file.Stat()
	if err == nil && info.Size() > maxAnsweredBytes {
		return nil, 0, fmt.Errorf("is larger than the limit of %d MiB", maxAnsweredBytes>>20)
	}
	if err == nil {
		content, err = io.ReadAll(io.NewSectionReader(file, 0, info.Size()))
	}
	if err != nil {
		return nil, 0, fmt.Errorf("cannot be read: %w", err)
	}
	return content, info.Mode(), nil
}

func (a *attempt) openWritten(name string) (*os.File, error) {
	path := filepath.Join(a.dir, name)
	info, err := os.Lstat(path)
	switch {
	case err != nil || a.leftOver()(record.StoredFile{Name: filepath.Clean(name), Mode: info.Mode()}):
		return nil, errors.New("was not written")
	case !info.Mode().IsRegular():
		return nil, errors.New("is a folder or a link")
	}

	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", errors.Unwrap(err))
	}
	return file, nil
}

func (a *attempt) storeTemplate(content []byte, mode os.FileMode) (record.StoredFile, error) {
	store := a.Files()
	if a.Outbox != nil {
		store = *a.Outbox
	}

	f, err := store.Put(bytes.NewReader(content))
	if err != nil {
		return record.StoredFile{}, err
	}
	f.Role, f.Mode = record.ProducedFile, mode
	return f, store.Send(context.Background(), record.StoredFiles{f})
}
