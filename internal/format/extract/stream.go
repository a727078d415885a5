package extract

import (
	"bytes"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/surtune/surtune/internal/format/text"
)

const (
	// MaxMatch is the most text that a match, a row or a JSON document in a
	// stream is sure to be read in.
	MaxMatch = 1 << 20
	// TailSize is how much of a stream's end a Report keeps.
	TailSize = 32 << 10

	excerptSize = 256 << 10 // of a stream's end, searched for causes and hints
	headSize    = 32 << 10  // the same of its start
	shownSize   = 400       // of a line in a message
)

// window is a part of a stream. What starts in its own part is read now; the
// rest lets such a match run on, and is the next window's start.
type window struct {
	text   []byte
	own    int
	offset int64 // of text in the stream
	lines  int   // before text
	final  bool
	lower  []byte
}

// lowered returns the text with its ASCII letters in lower case.
func (w *window) lowered() []byte {
	if len(w.lower) == 0 {
		w.lower = append(w.lower, w.text...)
		for i, c := range w.lower {
			if c-'A' < 26 {
				w.lower[i] = c | 0x20
			}
		}
	}
	return w.lower
}

// lineAt returns the line that holds the byte at an offset.
func (w *window) lineAt(at int) Line {
	start := lineStart(w.text, at)
	number := w.lines + bytes.Count(w.text[:start], []byte{'\n'}) + 1
	if at-start > shownSize/2 {
		start = at - shownSize/4
	}
	return Line{Number: number, Text: clean(string(w.text[start:min(lineEnd(w.text, at), start+2*shownSize)]))}
}

// consumer reads a stream window by window.
type consumer interface {
	read(w *window)
}

// stream is a writer that shows its consumers all that passes, with "\n" for
// every kind of line end. It holds at most four times its reach.
type stream struct {
	mu        sync.Mutex
	consumers []consumer
	reach     int // how far a window extends past its own part
	window    window
	head      []byte // the start, once the window has moved on
	afterCR   bool
	closed    bool
}

// Write never fails, so that reading a program's output cannot break it.
func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := &s.window
	for rest := p; len(rest) > 0 && !s.closed; {
		if s.afterCR && rest[0] == '\n' {
			rest = rest[1:]
		}
		part := rest[:min(len(rest), 4*s.reach-len(w.text))]
		cr := bytes.IndexByte(part, '\r')
		s.afterCR = cr >= 0
		if s.afterCR {
			part = part[:cr+1]
		}
		w.text, rest = append(w.text, part...), rest[len(part):]
		if s.afterCR {
			w.text[len(w.text)-1] = '\n'
		}
		if len(w.text) == 4*s.reach {
			own := lineStart(w.text, 3*s.reach)
			if own < s.reach {
				own = 3 * s.reach // one endless line, as in binary data
			}
			s.advance(own)
		}
	}
	return len(p), nil
}

// advance has the window's first bytes read, and drops them.
func (s *stream) advance(own int) {
	w := &s.window
	s.show(own)
	if w.offset == 0 {
		s.head = bytes.Clone(w.text[:lineStart(w.text, min(own, headSize))])
	}
	w.offset += int64(own)
	w.lines += bytes.Count(w.text[:own], []byte{'\n'})
	w.text = w.text[:copy(w.text, w.text[own:])]
}

func (s *stream) show(own int) {
	s.window.own, s.window.lower = own, s.window.lower[:0]
	for _, c := range s.consumers {
		c.read(&s.window)
	}
}

// close has the rest read. Later writes, as from a stray child, are dropped.
func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.closed, s.window.final = true, true
		s.show(len(s.window.text))
	}
}

// tail returns at most size bytes of a closed stream's end, from the start of
// a line if one starts in them.
func (s *stream) tail(size int) []byte {
	t := s.window.text
	if len(t) <= size {
		return t
	}
	if start := lineEnd(t, len(t)-size-1); start < len(t) {
		return t[start:]
	}
	return t[len(t)-size:]
}

// excerpt returns the lines at a closed stream's start and end, not yet cleaned.
func (s *stream) excerpt() []Line {
	var lines []Line
	add := func(part []byte, before int) {
		for line := range strings.Lines(string(part)) {
			before++
			lines = append(lines, Line{Number: before, Text: strings.TrimSuffix(line[:min(len(line), 2*shownSize)], "\n")})
		}
	}
	w := &s.window
	tail := s.tail(excerptSize)
	skipped := w.text[:len(w.text)-len(tail)]
	if w.offset == 0 {
		add(skipped[:lineStart(skipped, min(len(skipped), headSize))], 0)
	}
	add(s.head, 0)
	add(tail, w.lines+bytes.Count(skipped, []byte{'\n'}))
	return lines
}

// clean makes a line safe and short enough to print.
func clean(line string) string {
	line = strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, WithoutEscapes(line))
	line = text.Trim(line)
	if len(line) <= shownSize {
		return line
	}
	end := shownSize
	for !utf8.RuneStart(line[end]) {
		end--
	}
	return line[:end] + "…"
}

// WithoutEscapes removes a terminal's colour and cursor codes.
func WithoutEscapes(s string) string {
	if !strings.Contains(s, "\x1b[") {
		return s
	}
	parts := strings.Split(s, "\x1b[")
	for i, part := range parts[1:] {
		part = strings.TrimLeft(part, "0123456789;:?")
		parts[i+1] = part[min(1, len(part)):]
	}
	return strings.Join(parts, "")
}
