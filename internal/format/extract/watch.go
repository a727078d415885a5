package extract

import (
	"bytes"
)

// Watch looks at the lines of one stream as the program prints them, whereas a
// Reader may hold megabytes back. Either pattern may be nil.
type Watch struct {
	FailOn *Pattern
	Failed func() // called when FailOn has matched

	Progress *Pattern
	Reached  func(float64) // given the number in the last match of each write

	held []byte // the line that is not yet complete
}

// Write never fails, so that watching a program cannot break it.
func (w *Watch) Write(p []byte) (int, error) {
	w.held = append(w.held, p...)
	fresh := len(w.held) - len(p)
	end := bytes.LastIndexAny(p, "\r\n")
	if end < 0 {
		if len(w.held) > MaxMatch {
			w.held = w.held[:0]
		}
		return len(p), nil
	}

	lines := w.held[:fresh+end+1]
	w.look(bytes.ReplaceAll(bytes.ReplaceAll(lines, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n")))
	w.held = w.held[:copy(w.held, w.held[len(lines):])]
	return len(p), nil
}

func (w *Watch) look(lines []byte) {
	// These lines are neither the start nor the end of the stream, as far as \A and \z go.
	part := &window{text: lines, own: len(lines), offset: 1}

	if w.FailOn != nil && (&search{Pattern: w.FailOn}).last(part) != nil {
		w.Failed()
	}
	if w.Progress == nil {
		return
	}

	m := matcher{search: search{Pattern: w.Progress}}
	if groups := m.last(part); groups != nil {
		start, end := m.capture(groups)
		if f := parseNumbers(string(lines[start:end])); f.status == OK {
			w.Reached(f.values[0])
		}
	}
}
