// Package record defines the run: the immutable record of one call. Its JSON
// form is what commands print and what the journal stores.
package record

import (
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/surtune/surtune/scheduler"
	"github.com/surtune/surtune/surrogate"
)

// ID names a run uniquely across all machines.
type ID string

// NewID draws an ID. No seed decides it, so a job array that shares one cannot collide.
func NewID() ID {
	var b [8]byte
	_, _ = rand.Read(b[:]) // documented never to fail
	return ID(hex.EncodeToString(b[:]))
}

// Source says who gave the outputs.
type Source string

// The sources of outputs.
const (
	FromRun       Source = "run"
	FromSurrogate Source = "surrogate"
)

// Status says how a run ended.
type Status string

// The statuses of a run.
const (
	OK      Status = "ok"
	Invalid Status = "invalid" // it finished, but its answer must not be used
	Failed  Status = "failed"  // it gave no answer
	Timeout Status = "timeout"
	Lost    Status = "lost" // it was cut off from outside, and teaches nothing
)

// Statuses lists every status, the good one first.
func Statuses() []Status { return []Status{OK, Invalid, Failed, Timeout, Lost} }

// Purpose says why a run was made.
type Purpose string

// The purposes of a run.
const (
	Call     Purpose = "call"     // the user asked for this result
	Manual   Purpose = "manual"   // the same, with knobs that the user set
	Explore  Purpose = "explore"  // a call that tried new knobs
	Baseline Purpose = "baseline" // tuning: the default knobs
	Search   Purpose = "search"   // tuning: a new setting
	Confirm  Purpose = "confirm"  // tuning: a promising setting, again
	Ablation Purpose = "ablation" // tuning: the leader with knobs put back to their defaults
	Fill     Purpose = "fill"     // sweep: a space-filling point
	Refine   Purpose = "refine"   // sweep: a point where the surrogate was unsure
	Listed   Purpose = "listed"   // sweep: a row of the user's table
	Imported Purpose = "imported" // measured elsewhere
)

// Tuning reports whether the run was a trial of a tuning campaign.
func (p Purpose) Tuning() bool { return p == Baseline || p == Search || p == Confirm || p == Ablation }

// Run is one call: what was asked, what was decided and why, and what came of it.
type Run struct {
	ID     ID     `json:"id"`
	Source Source `json:"source"`
	Status Status `json:"status"`
	// Reason is what went wrong or, if nothing did, why the call was served this way.
	Reason string `json:"reason"`

	Inputs  Values     `json:"inputs"`
	Knobs   Values     `json:"knobs"` // the active ones
	Outputs Quantities `json:"outputs"`
	Bounds  Quantities `json:"bounds"` // a surrogate's error bounds

	Objective  *float64  `json:"objective,omitempty"`  // the first objective
	Objectives []float64 `json:"objectives,omitempty"` // all, if there are several
	Cost
	// SetupSeconds is the time of the set-up steps, which Cost leaves out.
	SetupSeconds float64 `json:"setup_seconds,omitempty"`

	ExitCode *int     `json:"exit_code,omitempty"`
	Seed     int64    `json:"seed,omitempty"` // what {{seed}} stood for
	Command  []string `json:"command,omitempty"`
	Kept     string   `json:"kept,omitempty"` // the folder of the kept files
	Log      string   `json:"log,omitempty"`  // the end of a bad run's streams
	// KeptFiles names the files under Kept, or the first 1,000 of them.
	KeptFiles []string `json:"kept_files,omitempty"`
	// Stored names those of the run's files that went into the file store.
	Stored StoredFiles `json:"stored,omitempty"`
	Cache  *CacheUse   `json:"cache,omitempty"`

	// RowLengths gives the number of values in a row, for each field that was read with two dimensions.
	RowLengths map[string]int `json:"row_lengths,omitempty"`

	// Layouts describes the files that a surrogate may write, by name.
	Layouts map[string]FileLayout `json:"layouts,omitempty"`

	// Start is empty unless the spec has `warm`.
	Start Start     `json:"start,omitempty"`
	Warm  WarmStart `json:"warm,omitzero"`

	App         string    `json:"app,omitempty"`
	Purpose     Purpose   `json:"purpose,omitempty"`
	Decision    Decision  `json:"decision,omitzero"`
	Campaign    string    `json:"campaign,omitempty"` // shared by the runs of one tune or sweep
	Step        int       `json:"step,omitempty"`     // its place in that campaign, from 1
	Stdin       string    `json:"stdin,omitempty"`    // the digest of a file that its campaign gave it on stdin
	Short       bool      `json:"short,omitempty"`    // some input had its trial value
	Started     time.Time `json:"started,omitzero"`
	Machine     Machine   `json:"machine,omitzero"`
	Fingerprint string    `json:"fingerprint,omitempty"`

	// Long marks a trial that confirms a leader on a longer run than the trial values give.
	Long bool `json:"long,omitempty"`
	// Progress is how a trial advanced, if the spec has `progress`.
	Progress Progress `json:"progress,omitzero"`

	// Follows is what was known of the history when the run was planned. With Started it gives the Position.
	Follows Horizon `json:"follows,omitzero"`

	Import Import `json:"import,omitzero"`

	// Count, if above 1, says that the record stands for so many like calls. Its cost is their mean.
	Count int `json:"count,omitempty"`

	// User is who asked a server for it, by their credentials. It is empty for the administrator.
	User string `json:"user,omitempty"`

	Worker   string   `json:"worker,omitempty"`
	Devices  []string `json:"devices,omitempty"`  // the GPUs that it was given
	Advisory []string `json:"advisory,omitempty"` // the resources whose limits nothing enforced
	Queue    string   `json:"queue,omitempty"`
	Attempt  int      `json:"attempt,omitempty"` // on a server, from 1

	Flow string `json:"flow,omitempty"` // the workflow that asked for it
	Node string `json:"node,omitempty"` // its task there
	// Approximate says that a workflow's result is a surrogate's answer, or rests on one.
	Approximate bool `json:"approximate,omitempty"`

	// Agreement is absent unless the spec asks that runs agree with a reference.
	Agreement *Agreement `json:"agreement,omitempty"`

	// Forecast is what the surrogate expected before the run; the gate's record rests on it.
	Forecast *surrogate.Forecast `json:"forecast,omitempty"`
}

// Calls gives the number of calls that the record stands for.
func (r Run) Calls() int { return max(r.Count, 1) }

// Cost is what a run used. A measure that would not cover the whole run is absent.
type Cost struct {
	Seconds    *float64 `json:"seconds,omitempty"`
	CPUSeconds *float64 `json:"cpu_seconds,omitempty"`
	PeakMemory *float64 `json:"peak_memory,omitempty"` // bytes
	Joules     *float64 `json:"joules,omitempty"`

	GPUJoules *float64 `json:"gpu_joules,omitempty"`
	GPUMemory *float64 `json:"gpu_memory,omitempty"` // the peak, in bytes
	GPUUse    *float64 `json:"gpu_use,omitempty"`    // the share of the time in which a kernel ran
}

// Elapsed gives the wall time in seconds, or 0 if it is unknown.
func (c Cost) Elapsed() float64 {
	if c.Seconds == nil {
		return 0
	}
	return *c.Seconds
}

// Decision holds the reasons of the gate and the tuner, in words.
type Decision struct {
	Gate  string `json:"gate,omitempty"`
	Knobs string `json:"knobs,omitempty"`
	// Start says what the run starts from, and why.
	Start string `json:"start,omitempty"`
	// Placement says why the run was made on its worker and device.
	Placement string `json:"placement,omitempty"`
	// Refusal is the fixed phrase for why the surrogate did not answer.
	Refusal string `json:"refusal,omitempty"`
	Model   string `json:"model,omitempty"` // that gave a surrogate's answer
}

// String joins the reasons.
func (d Decision) String() string {
	reasons := []string{d.Gate, d.Knobs, d.Start}
	return strings.Join(slices.DeleteFunc(reasons, func(s string) bool { return s == "" }), "; ")
}

// Machine is what timings are keyed by.
type Machine struct {
	Kind  string `json:"kind"`
	Cores int    `json:"cores"` // the size of the allocation
}

// New starts the record of a call.
func New(app string, purpose Purpose, inputs Values) Run {
	if inputs == nil {
		inputs = Values{}
	}
	return Run{
		ID: NewID(), Source: FromRun, App: app, Purpose: purpose,
		Inputs: inputs, Knobs: Values{}, Outputs: Quantities{}, Bounds: Quantities{},
	}
}

// Assignment is a run that is decided but not yet made.
type Assignment struct {
	Run    Run     `json:"run"`
	Cutoff float64 `json:"cutoff,omitempty"` // seconds after which a trial cannot win
	// Pace, if set, stops a trial whose progress shows that it cannot win.
	Pace *Pace `json:"pace,omitempty"`
	// Tentative says that the run is redone if it goes wrong, so its output must be held back.
	Tentative bool `json:"tentative,omitempty"`
	// Variants, if any, may stand in for the run's knobs; placement chooses.
	Variants []Variant `json:"-"`
	// Grant is what the run may use. Without one, it inherits the caller's cores and devices.
	Grant *scheduler.Grant `json:"grant,omitempty"`
}

// Variant is a setting of the knobs for one device and kind of worker.
type Variant struct {
	Kind   string `json:"kind,omitempty"` // empty for any that no other variant names
	Device string `json:"device,omitempty"`
	Knobs  Values `json:"knobs,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// SetField records an output of several values. Its rowLength is 0 unless it has two dimensions.
func (r *Run) SetField(name string, values Quantity, rowLength int) {
	r.Outputs[name] = values
	if rowLength == 0 {
		return
	}

	if r.RowLengths == nil {
		r.RowLengths = map[string]int{}
	}
	r.RowLengths[name] = rowLength
}

// SetObjectives records the values of the spec's objectives, if there are any.
func (r *Run) SetObjectives(values []float64) {
	r.Objective, r.Objectives = nil, nil
	if len(values) > 0 {
		r.Objective = &values[0]
	}
	if len(values) > 1 {
		r.Objectives = values
	}
}
