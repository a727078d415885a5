package runner

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/surtune/surtune/internal/runner/process"
	"github.com/surtune/surtune/internal/store/record"
)

// Stdin says what programs get of the caller's standard input. The zero Stdin gives them none.
type Stdin struct {
	once     *os.File // handed to one run as it is
	repeated *os.File // a regular file, which each run reads from its present offset
	spool    *spool
	withheld string // why programs do not get the data that the caller offers
}

// PassStdin hands f to the program of a single run.
func PassStdin(f *os.File) Stdin { return Stdin{once: f} }

// RepeatStdin gives every run all the data of a file or pipe, and nothing of a terminal.
func RepeatStdin(f *os.File) Stdin {
	switch {
	case IsRegular(f):
		return Stdin{repeated: f}
	case CarriesData(f):
		return Stdin{spool: &spool{source: f}}
	}
	return Stdin{}
}

// WithholdStdin gives programs nothing. If f carries data, a run that goes wrong says why it got none.
func WithholdStdin(f *os.File, why string) Stdin {
	if !CarriesData(f) {
		return Stdin{}
	}
	return Stdin{withheld: why}
}

// CarriesData reports whether a stream is a pipe or file, and not a terminal or the null device.
func CarriesData(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}

// IsRegular reports whether a stream is a regular file, which can be read without using it up.
func IsRegular(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}

// UsedUp reports whether a run consumes data that a second one would need.
func (s Stdin) UsedUp() bool { return s.once != nil && CarriesData(s.once) }

// mostAhead is how much of a pipe ReadAhead takes, since some never end.
const mostAhead = 64 << 20

// ReadAhead reads a repeated pipe before any run does, so that Digest can identify it.
// It reports whether all of stdin is known, which it is not if the pipe outlasts the patience.
func (s Stdin) ReadAhead(patience time.Duration) (known bool) {
	if s.spool == nil {
		return true
	}

	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = io.CopyN(io.Discard, &spoolReader{spool: s.spool}, mostAhead) // the spool keeps the error
	}()
	select {
	case <-done:
	case <-time.After(patience):
	}

	_, err := s.spool.state()
	return errors.Is(err, io.EOF)
}

// Digest identifies the content that each run reads, and is empty if there is none.
// A pipe that has begun and not ended equals no other.
func (s Stdin) Digest() string {
	if s.repeated != nil {
		return digestOf(s.repeated)
	}
	if s.spool == nil {
		return ""
	}

	switch size, err := s.spool.state(); {
	case size == 0:
		return ""
	case errors.Is(err, io.EOF):
		return digestOf(s.spool.file)
	}
	return string(record.NewID())
}

func digestOf(f *os.File) string {
	sum := sha256.New()
	size, err := io.Copy(sum, io.NewSectionReader(f, 0, math.MaxInt64))
	if size == 0 || err != nil {
		return "" // a program gets nothing from it either
	}
	return hex.EncodeToString(sum.Sum(nil)[:10])
}

// open gives the input of one run, which may be nil.
func (s Stdin) open() (input io.Reader, done func()) {
	switch {
	case s.once != nil:
		return s.once, func() {}
	case s.repeated != nil:
		return reopen(s.repeated)
	case s.spool != nil:
		return &spoolReader{spool: s.spool}, func() {}
	}
	return nil, func() {}
}

// reopen gives a reader with an offset of its own. Where it can, that is a file, which a program may rewind.
func reopen(f *os.File) (input io.Reader, done func()) {
	offset, _ := f.Seek(0, io.SeekCurrent) // it cannot fail on a regular file
	if runtime.GOOS == "linux" {
		again, err := os.Open("/proc/self/fd/" + strconv.Itoa(int(f.Fd())))
		if err == nil {
			_, _ = again.Seek(offset, io.SeekStart)
			return again, func() { _ = again.Close() } // it was only read
		}
	}
	return io.NewSectionReader(f, offset, math.MaxInt64-offset), func() {}
}

// A spool keeps what comes through a pipe in a nameless file, for any number
// of readers. It reads only as far as they ask, so the pipe need never end.
type spool struct {
	source io.Reader
	// filling is held while source is read, which may block for ever.
	filling sync.Mutex

	mu   sync.Mutex
	file *os.File
	size int64
	err  error // io.EOF once source has ended
}

func (s *spool) state() (size int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size, s.err
}

// fill reads more of the source, unless the spool has grown past size meanwhile.
func (s *spool) fill(size int64, buffer []byte) {
	s.filling.Lock()
	defer s.filling.Unlock()
	if now, err := s.state(); now > size || err != nil {
		return
	}
	n, err := s.source.Read(buffer)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		s.file, s.err = process.UnlinkedFile()
	}
	if s.err == nil {
		n, s.err = s.file.Write(buffer[:n])
		s.size += int64(n)
	}
	if s.err == nil {
		s.err = err
	}
}

type spoolReader struct {
	spool  *spool
	offset int64
}

func (r *spoolReader) Read(p []byte) (int, error) {
	size, err := r.spool.state()
	for size == r.offset && err == nil {
		r.spool.fill(size, p)
		size, err = r.spool.state()
	}
	if size == r.offset {
		return 0, err
	}

	n, err := r.spool.file.ReadAt(p[:min(int64(len(p)), size-r.offset)], r.offset)
	r.offset += int64(n)
	return n, err
}

// explainStdin says so if the program did not get the caller's input, or not all of it.
func (a *attempt) explainStdin(in invocation) {
	if in.stdin != "" {
		return
	}

	bad := a.Run.Status != record.OK && a.Run.Status != record.Lost
	if bad && a.Stdin.withheld != "" {
		a.Run.Reason += " (its stdin was empty: " + a.Stdin.withheld + ")"
	}
	if a.Stdin.spool == nil {
		return
	}
	if _, err := a.Stdin.spool.state(); err != nil && !errors.Is(err, io.EOF) {
		a.end(record.Lost, ExitBadCall, "its stdin could not be saved: %v; give it as a file, with < FILE", err)
	}
}
