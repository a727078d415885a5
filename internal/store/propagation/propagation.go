// Package propagation holds the result of `propagate`, and keeps each app's latest
// one in the state folder.
package propagation

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

const format = 1

// Result is what `propagate --json` prints. Its intervals hold 95%, and cover the
// surrogate's error as well as the sampling's.
type Result struct {
	// Outputs has an entry for each number: y, or y[0], y[1] and so on for a field.
	Outputs map[string]Output `json:"outputs"`
	// Names orders the outputs.
	Names       []string `json:"names"`
	Events      []Event  `json:"events"`
	Sensitivity []Index  `json:"sensitivity"`
	// Failing is the probability of inputs at which runs go wrong. Outputs leaves those out.
	Failing  float64  `json:"failing,omitempty"`
	Warnings []string `json:"warnings,omitempty"` // whole sentences

	Pinned      record.Values `json:"pinned,omitempty"`
	Runs        int           `json:"runs"`   // made for this question, in all sittings
	Reused      int           `json:"reused"` // other runs of the app that it learned from
	Fidelities  []Fidelity    `json:"fidelities,omitempty"`
	Fingerprint string        `json:"fingerprint"`
	Made        time.Time     `json:"made"`
}

// Output is the distribution of one number.
type Output struct {
	Mean float64 `json:"mean"`
	SD   float64 `json:"sd"`
	// Quantiles is keyed by probabilities, such as "0.01".
	Quantiles map[string]float64 `json:"quantiles"`
	// Intervals has one for "mean", for "sd" and for each key of Quantiles.
	Intervals map[string]Interval `json:"intervals"`
	// Histogram is stored but not printed. The values of a field have none.
	Histogram *Histogram `json:"histogram,omitempty"`
}

// Interval is the range in which a figure should lie.
type Interval struct {
	Lo float64 `json:"lo"`
	Hi float64 `json:"hi"`
}

// Histogram gives the probabilities of equal bins from Min to Max, which leave out the far tails.
type Histogram struct {
	Min    float64   `json:"min"`
	Max    float64   `json:"max"`
	Shares []float64 `json:"shares"`
}

// Event is a condition and its probability.
type Event struct {
	Event       string  `json:"event"`
	Probability float64 `json:"probability"`
	Interval
}

// Index holds the Sobol indices of one output to one input, or to the inputs that one table supplies.
type Index struct {
	Output string  `json:"output"`
	Input  string  `json:"input"`
	First  float64 `json:"first"`
	Total  float64 `json:"total"`
}

// Fidelity counts the runs at one value of the input with `fidelity: true`.
type Fidelity struct {
	Value   record.Value `json:"value"`
	Runs    int          `json:"runs"`
	Seconds float64      `json:"seconds"`
}

type stored struct {
	Format int `json:"format"`
	Result
}

// Save replaces the app's latest result.
func Save(app statedir.App, r Result) error {
	data, err := json.Marshal(stored{format, r})
	if err != nil {
		return err
	}
	return atomicfile.WriteShared(app.Propagation(), data)
}

// Load gives the app's latest result, or nil if it has none.
func Load(app statedir.App) (*Result, error) {
	data, err := os.ReadFile(app.Propagation())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}

	var s stored
	err = json.Unmarshal(data, &s)
	switch {
	case s.Format > format:
		return nil, fmt.Errorf("%s was written by a newer surtune; upgrade to read it", app.Propagation())
	case err != nil || s.Format < 1 || len(s.Names) != len(s.Outputs):
		return nil, fmt.Errorf("%s is damaged; run `surtune propagate` again", app.Propagation())
	}
	return &s.Result, nil
}
