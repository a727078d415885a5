// Package process runs other people's programs: it starts one, measures its
// whole process tree, and ends that tree when the run is over.
package process

import (
	"io"
	"syscall"
	"time"
)

// DefaultGrace is the time between SIGTERM and SIGKILL when Command.Grace is zero.
const DefaultGrace = 5 * time.Second

// Command describes one run of a program.
type Command struct {
	Args []string // the program and its arguments; no shell sees them
	Dir  string   // working folder; empty means ours
	Env  []string // nil means ours; of two values for one name, the later counts

	// A nil stream is the null device, an *os.File is handed to the program,
	// and anything else is served through a pipe. Run does not wait for a Read
	// of Stdin that is still blocked when the program ends.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	Timeout     time.Duration // zero means none; time spent stopped does not count
	LeastWork   time.Duration // Timeout waits until the run has had this long, not counting its wait for a CPU
	Linger      Linger
	Grace       time.Duration // zero means DefaultGrace
	MemoryLimit int64         // resident bytes of the whole tree; zero means none; Linux only
	Cores       []int         // CPU ids to bind to; nil means ours; Linux only
	Cgroup      string        // the folder of a version 2 cgroup to run in; Linux only

	// Foreground makes the program part of our job: it shares our terminal and
	// gets the signals that we get. Otherwise it has a session of its own, and
	// only the context and the limits stop it.
	Foreground bool
	// Shell says that the program is a shell, which passes no signal on to the commands that it runs.
	Shell bool
	// LeaveRunning spares the processes that outlive a program which was not
	// stopped, as a shell would.
	LeaveRunning bool

	// IfKilled, if set, is a shell command that ends the work which lies outside the program's
	// tree. It is run, in an environment of its own, if we are killed outright during the run.
	IfKilled string

	// Prepare, if set, is called on the thread that starts the program, and may change
	// for good what the program inherits from it. That thread ends with the program.
	Prepare func()

	// Waiting, if set, is told when we wait long for processes that were interrupted.
	Waiting func(message string)
}

// Linger says how long the processes that outlive a program may go on before
// they are stopped. The zero Linger gives them a moment.
type Linger struct {
	Idle        time.Duration // while they do nothing
	Busy        time.Duration // in all
	AsLongAsRun bool          // Busy is at least the program's own time
}

// Ending says how a run ended.
type Ending int

// The ways in which a run ends.
const (
	Exited     Ending = iota // the program exited, with any code
	Crashed                  // it died of a signal that did not come through us
	TimedOut                 // it outlasted Command.Timeout
	OverMemory               // it outgrew Command.MemoryLimit
	Stopped                  // cut off from outside: the context, a signal, or a closed pipe
)

func (e Ending) String() string {
	return [...]string{"exited", "crashed", "timed out", "over the memory limit", "stopped"}[e]
}

// Result describes a finished run.
type Result struct {
	Ending   Ending
	ExitCode int            // as a shell gives it: 128+Signal if the program died of one
	Signal   syscall.Signal // the signal that the program died of, or zero
	Received syscall.Signal // the last request to terminate that we got, or zero
	// Warned is the last other signal that came from outside and that the program
	// did not ignore. Nothing shows whether it then finished its work or left early.
	Warned syscall.Signal

	Wall time.Duration // until the program itself ended
	CPU  time.Duration // user and system time of the whole tree
	// PeakMemory is the most resident bytes that the tree held at once. It is
	// zero if the program was both too small and too brief to measure.
	PeakMemory int64
	// Complete reports whether CPU and PeakMemory cover all the work. They do
	// not if a launcher such as srun had it done outside our process tree.
	Complete bool
	// Suspended reports that we or the program were stopped and continued, as
	// by Ctrl-Z and fg, so Wall says little about the program.
	Suspended bool
	// Notices tell the user of the processes that we stopped unasked, or had to kill.
	Notices []string
	// Unfinished lists the files that processes were still writing when Command.Linger ran out. Linux only.
	Unfinished []string

	// CgroupErr says why the program ran outside Command.Cgroup.
	CgroupErr error
	// OutputErr is the first error from Command.Stdout or Command.Stderr. The
	// program saw a broken pipe, unless a Tee kept the error from it.
	OutputErr error
}
