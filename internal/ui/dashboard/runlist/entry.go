package runlist

import (
	"hash/maphash"
	"math"
	"time"
	"unique"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/journal"
	"github.com/surtune/surtune/internal/store/record"
)

// entry is what is kept of every run.
type entry struct {
	id                record.ID
	position, started time.Time
	place             journal.Place

	likeness unique.Handle[likeness]
	usage    usage
	// point is equal for real runs that the tuner takes to have the same inputs.
	point uint64
}

// likeness is what runs share if one record can stand for them all.
type likeness struct {
	series
	status   record.Status
	ordinary bool // else the runs are needed singly

	machine               record.Machine
	user, worker, refusal string
	devices               int

	short, timed, cpuTimed, metered, cached bool
	// campaign is set only for trials.
	campaign string
}

// series is a kind of run, whose oldest and newest are always held.
type series struct {
	fingerprint string
	source      record.Source
	purpose     record.Purpose
}

// usage is the sum over some calls.
type usage struct {
	calls                                       int
	seconds, cpuSeconds, joules, setup, storing float64
}

func newEntry(s *spec.Spec, o journal.Outline) (*entry, error) {
	like := likeness{
		series: series{o.Fingerprint, o.Source, o.Purpose}, status: o.Status, ordinary: ordinary(s, o),
		machine: o.Machine, user: o.User, worker: o.Worker, refusal: o.Decision.Refusal, devices: len(o.Devices),
		short: o.Short, timed: o.Seconds != nil, cpuTimed: o.CPUSeconds != nil, metered: o.Joules != nil,
		cached: o.Cache != nil,
	}
	if o.Purpose.Tuning() {
		like.campaign = o.Campaign
	}
	e := &entry{
		id: o.ID, position: o.Position(), started: o.Started, place: o.Place,
		likeness: unique.Make(like), usage: usageOf(o.Run),
	}
	if o.Source != record.FromRun || len(s.Knobs) == 0 {
		return e, nil
	}

	inputs, err := o.ReadInputs()
	point, _ := encode.Tuner{Spec: s}.Point(inputs) // inputs that no longer fit are as good as any others
	e.point = hashOf(point)
	return e, err
}

var seed = maphash.MakeSeed()

// hashOf is equal for equal points.
func hashOf(point []float64) (hash uint64) {
	for _, x := range point {
		hash = maphash.Comparable(seed, [2]uint64{hash, math.Float64bits(x + 0)}) // the sum turns -0 into 0
	}
	return hash
}

// ordinary reports whether `status` needs no more of a run than its likeness and usage, unless it was tuned for.
func ordinary(s *spec.Spec, o journal.Outline) bool {
	checks := o.Audit || o.Purpose == record.Reference || o.Cache != nil && (o.Cache.Audit || o.Cache.Mismatch != "")
	if o.Status != record.OK || o.Purpose.Tuning() || checks || o.Start != "" {
		return false
	}
	return o.Source == record.FromSurrogate || o.Source == record.FromRun && !s.Agrees()
}

func usageOf(run *record.Run) usage {
	calls := float64(run.Calls())
	total := func(mean *float64) float64 {
		if mean == nil {
			return 0
		}
		return calls * *mean
	}

	u := usage{
		calls: run.Calls(), seconds: total(run.Seconds), cpuSeconds: total(run.CPUSeconds), joules: total(run.Joules),
		setup: calls * run.SetupSeconds,
	}
	if run.Cache != nil {
		u.storing = run.Cache.Storing
	}
	return u
}

func (u *usage) add(other usage) {
	u.calls += other.calls
	u.seconds += other.seconds
	u.cpuSeconds += other.cpuSeconds
	u.joules += other.joules
	u.setup += other.setup
	u.storing += other.storing
}

// standIn gives the record that stands for some like calls, of which e is the last.
func (e *entry) standIn(u usage) record.Run {
	like := e.likeness.Value()
	mean := func(total float64, measured bool) *float64 {
		if !measured {
			return nil
		}
		return new(total / float64(u.calls))
	}

	run := record.Run{
		ID: e.id, Started: e.position, Count: u.calls, Status: like.status,
		Fingerprint: like.fingerprint, Source: like.source, Purpose: like.purpose, Short: like.short,
		Machine: like.machine, User: like.user, Worker: like.worker, Devices: make([]string, like.devices),
		Decision: record.Decision{Refusal: like.refusal}, SetupSeconds: u.setup / float64(u.calls),
		Cost: record.Cost{
			Seconds: mean(u.seconds, like.timed), CPUSeconds: mean(u.cpuSeconds, like.cpuTimed),
			Joules: mean(u.joules, like.metered),
		},
	}
	if like.cached {
		run.Cache = &record.CacheUse{Storing: u.storing}
	}
	return run
}
