package runner

import (
	"context"
	"io"
	"os"

	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/store/record"
)

// endsCall reports whether a tentative run is its call's result. A reference run is so only if it went wrong.
func (r Runner) endsCall(run record.Run) bool {
	if run.Purpose == record.Reference {
		return r.Spec.ReferenceProblem(run) != ""
	}
	return run.Status == record.OK || run.Status == record.Lost
}

// executeTentative makes a tentative run. Its streams wait in files, and reach the
// caller only if the run will not be made again.
func (r Runner) executeTentative(ctx context.Context, assignment record.Assignment) (Outcome, error) {
	callers := []io.Writer{r.Stdout, r.Stderr}
	var buffers [2]*os.File
	for i := range buffers {
		f, err := process.UnlinkedFile()
		if err != nil {
			return Outcome{}, err
		}
		defer func() { _ = f.Close() }() // its content has been copied or is unwanted
		buffers[i] = f
	}
	r.Stdout, r.Stderr, r.Stdin, r.tentative = buffers[0], buffers[1], Stdin{}, true
	outcome, err := r.execute(ctx, assignment)
	if err != nil || !r.endsCall(outcome.Run) {
		return outcome, err
	}
	for i, f := range buffers {
		if callers[i] != nil {
			if _, err := io.Copy(callers[i], io.NewSectionReader(f, 0, 1<<62)); err != nil {
				outcome.ExitCode = ExitBadResult
				outcome.Warnings = append(outcome.Warnings, "the program's output could not be passed on: "+err.Error())
			}
		}
	}
	return outcome, nil
}
