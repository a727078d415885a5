package view

import (
	"slices"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/summary"
	"github.com/surtune/surtune/surrogate"
)

// Card is an app on the overview.
type Card struct {
	Name   string    `json:"name"`
	Handle string    `json:"handle"`
	Latest time.Time `json:"latest,omitzero"`

	Statuses summary.Counts `json:"statuses"`
	Answers  int            `json:"answers"`
	Sources  Sources        `json:"sources"`

	Tunable   bool               `json:"tunable"`
	Tuned     *Outcome           `json:"tuned,omitempty"` // the latest campaign
	Surrogate *summary.Surrogate `json:"surrogate,omitempty"`
	Savings   *summary.Savings   `json:"savings,omitempty"`
	Alerts    []summary.Alert    `json:"alerts,omitempty"`
	// Course follows the time saved by each route.
	Course []Stage `json:"course,omitempty"`
	// Users says who made the calls. Without a server there is one, with no name.
	Users []protocol.Usage `json:"users,omitempty"`
	// Builds is empty unless there are several. The first is the one that the card tells of.
	Builds []Build `json:"builds,omitempty"`
	// Unlisted says that the spec is not known.
	Unlisted bool `json:"unlisted,omitempty"`
	// Problems says what could not be read.
	Problems []string `json:"problems,omitempty"`
}

// Sources counts calls by who asked for them and who answered.
type Sources struct {
	Answered int `json:"answered"`
	Replayed int `json:"replayed"`
	Audited  int `json:"audited"`
	Checks   int `json:"checks"` // reference runs outside campaigns
	Run      int `json:"run"`
	Trials   int `json:"trials"`
	Swept    int `json:"swept"`
	Imported int `json:"imported"`
}

func (s *Sources) of(run record.Run) *int {
	switch {
	case run.Source == record.FromSurrogate:
		return &s.Answered
	case run.Source == record.FromCache:
		return &s.Replayed
	case run.Decision.Refusal == surrogate.Audited.String():
		return &s.Audited
	case run.Purpose == record.Reference && run.Campaign == "":
		return &s.Checks
	case run.Purpose == record.Call, run.Purpose == record.Manual, run.Purpose == record.Explore:
		return &s.Run
	case run.Purpose.Tuning(), run.Purpose == record.Reference:
		return &s.Trials
	case run.Purpose == record.Imported:
		return &s.Imported
	}
	return &s.Swept
}

// NewCard gives an app's card.
func NewCard(app engine.App, runs []record.Run, sum summary.App) Card {
	c := Card{
		Name: sum.Name, Handle: Handle(app.Spec), Statuses: sum.Statuses, Answers: sum.Answers,
		Tunable: len(app.Spec.Knobs) > 0, Surrogate: sum.Surrogate, Savings: sum.Savings, Alerts: sum.Alerts,
		Course: courseOf(sum.Savings), Users: usersOf(runs),
	}
	for _, run := range runs {
		*c.Sources.of(run) += run.Calls()
		c.Latest = run.Started
	}
	if campaigns := campaignsOf(sum); len(campaigns) > 0 {
		c.Tuned = outcomeOf(app.Spec, campaigns[0])
	}
	return c
}

func campaignsOf(sum summary.App) []*summary.Tuning { return slices.Concat(sum.Tuning, sum.Elsewhere) }

// Pair is a name and its value.
type Pair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func pairs(order []spec.Variable, values record.Values) []Pair {
	list := []Pair{}
	for _, v := range order {
		if value, ok := values[v.Name]; ok {
			list = append(list, Pair{v.Name, shown(value)})
		}
	}
	return list
}
