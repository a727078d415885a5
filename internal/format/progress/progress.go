// Package progress reports on a long command: on a terminal in a bar that is
// redrawn, elsewhere in plain lines that a batch log can hold.
package progress

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/surtune/surtune/internal/format/human"
)

const (
	// A log gets every step at first, and later a line now and then.
	loggedSteps = 200
	logInterval = 10 * time.Second
)

// Step is the state of the work after one more run.
type Step struct {
	Done, Total int           // Total is 0 if unknown
	Event       string        // what just happened, for a log
	Best        string        // the best so far, if there is such a thing
	Left        time.Duration // negative if unknown
}

// Meter shows steps. It is safe for concurrent use.
type Meter struct {
	mu      sync.Mutex
	out     io.Writer
	columns func() int // the terminal's width; nil if out is none
	status  string     // the line that is redrawn
	steps   int
	logged  time.Time

	loggedBest string
}

// New makes a meter that writes to out.
func New(out io.Writer) *Meter {
	m := &Meter{out: out}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" &&
		os.Getenv("NO_COLOR") == "" {
		m.columns = func() int {
			width, _, _ := term.GetSize(int(f.Fd()))
			return width
		}
	}
	return m
}

// Show reports a step.
func (m *Meter) Show(s Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var outlook []string
	if s.Left >= 0 && (s.Total == 0 || s.Done < s.Total) {
		outlook = append(outlook, "about "+human.Duration(max(s.Left.Round(time.Second).Seconds(), 1))+" left")
	}
	// A log gives the best only when that changes.
	if s.Best != "" && (m.columns != nil || s.Best != m.loggedBest) {
		outlook = append(outlook, s.Best)
	}

	m.steps++
	switch {
	case m.columns != nil:
		m.status = s.bar() + s.count() + "  " + cmp.Or(strings.Join(outlook, " | "), s.Event)
		fmt.Fprint(m.out, eraseLine, m.fitted())
	case m.steps <= loggedSteps, time.Since(m.logged) > logInterval, s.Done == s.Total:
		m.logged, m.loggedBest = time.Now(), s.Best
		m.print(strings.Join(append([]string{"[" + s.count() + "] " + s.Event}, outlook...), " | "))
	}
}

func (s Step) count() string {
	if s.Total > 0 {
		return fmt.Sprintf("%d/%d", s.Done, s.Total)
	}
	return fmt.Sprint(s.Done)
}

// bar draws the share that is done, if that is known.
func (s Step) bar() string {
	const cells = 20
	if s.Total <= 0 {
		return ""
	}
	full := min(cells*s.Done/s.Total, cells)
	return "[" + strings.Repeat("#", full) + strings.Repeat("-", cells-full) + "] "
}

// Notice prints a line of its own.
func (m *Meter) Notice(message string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.print("surtune: " + message)
}

// Close removes the redrawn line.
func (m *Meter) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.status != "" {
		fmt.Fprint(m.out, eraseLine)
		m.status = ""
	}
}

const eraseLine = "\r\x1b[K"

func (m *Meter) print(line string) {
	if m.status == "" {
		fmt.Fprintln(m.out, human.Plain(line))
		return
	}
	fmt.Fprint(m.out, eraseLine, human.Plain(line), "\n", m.fitted())
}

// fitted cuts the status to the terminal's width, since a line that wrapped could not be erased.
func (m *Meter) fitted() string {
	status := []rune(human.Plain(m.status))
	if width := m.columns(); width > 1 && len(status) >= width {
		status = status[:width-1]
	}
	return string(status)
}
