package record

// Start says what a run of an app with `warm` began from.
type Start string

// The starts of a run.
const (
	Cold      Start = "cold"      // the program's own first guess
	Nearest   Start = "nearest"   // the final state of the nearest earlier run
	Predicted Start = "predicted" // a weighted sum of earlier runs' final states
)

// IsWarm reports whether the run began from a stored state. Its cost then says nothing of its knobs or machine.
func (s Start) IsWarm() bool { return s == Nearest || s == Predicted }

// WarmStart is what a run of an app with `warm` tried, and what that cost beside the program's own time.
type WarmStart struct {
	// Tried is the start that was planned. A run may end up with a plainer one.
	Tried Start `json:"tried,omitempty"`
	// Repeat says that the state came from a run at the same inputs.
	Repeat bool `json:"repeat,omitempty"`
	// ColdSeconds is how long a cold run was expected to take.
	ColdSeconds float64 `json:"cold_seconds,omitempty"`
	// ColdCPUSeconds is the CPU time that it was expected to take, or 0 if that is unknown.
	ColdCPUSeconds float64 `json:"cold_cpu_seconds,omitempty"`
	// Overhead is the seconds spent on writing the start, on an attempt that was given up, and on storing the state.
	Overhead float64 `json:"overhead_seconds,omitempty"`
	// Setback says why the run was made from cold after all.
	Setback Setback `json:"setback,omitempty"`
	// Deviation is how far an attempt that disagreed was from the cold run, in units of `agree`.
	Deviation float64 `json:"deviation,omitempty"`

	// Plan is for whoever makes the run. A finished run has none.
	Plan *StartPlan `json:"plan,omitempty"`
}

// Setback is why a warm start was given up.
type Setback string

// The setbacks of a warm start.
const (
	NoState   Setback = "no state" // the stored ones are missing or damaged
	WentWrong Setback = "went wrong"
	TooSlow   Setback = "too slow"
	Disagreed Setback = "disagreed"
)

// StartPlan is what a start is made from.
type StartPlan struct {
	Target  []float64 `json:"target"`  // the run's numeric inputs
	Origins []Origin  `json:"origins"` // nearest first
	// Cutoff is the seconds after which a cold run would have ended.
	Cutoff float64 `json:"cutoff"`
}

// Origin is an earlier run that a start draws on.
type Origin struct {
	Inputs []float64  `json:"inputs"`
	State  StoredFile `json:"state"` // lists the files of its final state
}

// StartedCold gives a planned run that starts from cold, for the given reason.
func (r Run) StartedCold(why string) Run {
	r.Start, r.Warm, r.Decision.Start = Cold, WarmStart{}, "from cold, "+why
	return r
}
