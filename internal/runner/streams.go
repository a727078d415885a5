package runner

import (
	"io"
	"os"

	"github.com/surtune/surtune/internal/format/extract"
	"github.com/surtune/surtune/internal/runner/process"
)

// streams gives the writers for the program's stdout and stderr.
func (a *attempt) streams(reader *extract.Reader) (stdout, stderr io.Writer) {
	if a.recordsStreams() {
		return tee(a.recorded(reader.Stdout(), &a.stdout), a.Stdout), tee(a.recorded(reader.Stderr(), &a.stderr), a.Stderr)
	}

	rules := a.Spec.Rules()
	shared := a.Typed && a.Foreground
	read := extract.Needs(extract.Stdout, rules, nil) || extract.Needs(extract.Stderr, rules, nil)
	if !read && (!shared || a.Spec.FailOn != nil) && joined(a.Stdout, a.Stderr) {
		// Only one pipe keeps the order of lines under 2>&1. It would not do for
		// an output, whose value must not depend on how the caller redirects.
		both := tee(reader.Stdout(), a.Stdout)
		return both, both
	}
	stream := func(source extract.Source, ours, callers io.Writer) io.Writer {
		if shared && callers != nil && !extract.Needs(source, rules, a.Spec.FailOn) {
			return callers
		}
		return tee(ours, callers)
	}
	return stream(extract.Stdout, reader.Stdout(), a.Stdout), stream(extract.Stderr, reader.Stderr(), a.Stderr)
}

func tee(ours, callers io.Writer) io.Writer {
	if callers == nil {
		return ours
	}
	return &process.Tee{Ours: ours, Callers: callers}
}

// joined reports whether the caller has pointed two streams at one file.
func joined(a, b io.Writer) bool {
	var infos [2]os.FileInfo
	for i, w := range []io.Writer{a, b} {
		if held, isHeld := w.(heldStream); isHeld {
			w = held.callers
		}
		f, isFile := w.(*os.File)
		if !isFile {
			return false
		}
		var err error
		infos[i], err = f.Stat()
		if err != nil {
			return false
		}
	}
	return a != b && os.SameFile(infos[0], infos[1])
}
