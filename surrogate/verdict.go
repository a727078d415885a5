package surrogate

import "fmt"

// Action is what to do with a call. Only Answer spares the run.
type Action int

const (
	// Refuse means that the surrogate cannot vouch for this call.
	Refuse Action = iota
	// Probe means that it could, but the gate has yet to earn its trust.
	Probe
	// Audit means that the call was drawn to check an open gate.
	Audit
	// Answer means that the prediction may stand in for a run.
	Answer
)

// Reason says why a call was judged as it was.
type Reason int

// The reasons, grouped by the action that they lead to.
const (
	TooFewRuns Reason = iota
	OutsideData
	RunsFailHere
	NearCliff
	BoundTooWide
	BelowNoise
	NearLimit

	OnProbation
	ClosedByAudits
	AwaitingAudits

	Audited

	Vouched
)

// String gives a short phrase that never changes, fit for storing and counting.
func (r Reason) String() string {
	names := [...]string{
		"too few runs", "outside the data", "runs fail here", "near a cliff", "bound too wide",
		"tolerance below noise", "near a limit", "on probation", "closed by audits", "awaiting audits",
		"random audit", "vouched",
	}
	if r < 0 || int(r) >= len(names) {
		return fmt.Sprintf("reason %d", int(r))
	}
	return names[r]
}

// Verdict says whether a surrogate may answer in place of a run.
type Verdict struct {
	Reason Reason
	// Detail gives the particulars of the reason, in plain words.
	Detail string
	// Mean and Bound are laid out like a result, and are nil if nothing could
	// be predicted. A run falls within Mean ± Bound in all but the risk's share
	// of calls.
	Mean, Bound []float64
	// Forecast is to be recorded with the run, if there is one. It may be nil.
	Forecast *Forecast
	// Joined says that the call is run only because a close one was. The reason is that call's.
	Joined bool
}

// Action gives what follows from the verdict's reason.
func (v Verdict) Action() Action {
	switch v.Reason {
	case Vouched:
		return Answer
	case Audited:
		return Audit
	case OnProbation, ClosedByAudits, AwaitingAudits:
		return Probe
	}
	return Refuse
}

// String gives the reason and its detail as one sentence.
func (v Verdict) String() string { return v.Reason.String() + ": " + v.Detail }

// Veto turns a verdict into a refusal, for a caller that finds a limit of its
// own within the bounds. The run then does not count as a check of the gate.
func (v Verdict) Veto(detail string) Verdict { return v.vetoed(NearLimit, detail) }

func (v Verdict) vetoed(r Reason, detail string) Verdict {
	if v.Forecast != nil {
		f := *v.Forecast
		f.Vetoed, f.Audit = true, false
		v.Forecast = &f
	}
	return v.because(r, detail)
}

func (v Verdict) because(r Reason, detail string) Verdict {
	v.Reason, v.Detail = r, detail
	return v
}
