package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/filestore"
	"github.com/surtune/surtune/internal/store/record"
)

// firstGap is the number of the first replay that is audited.
const firstGap = 10

// schedule counts the audits of one version of a program, and the replays since the last.
type schedule struct {
	Audits  int `json:"audits"`
	Replays int `json:"replays"`
}

// next counts a replay, and says whether it is audited. The gaps double until audits have their share.
func (s schedule) next(share float64) (_ schedule, audit bool) {
	gap := min(math.Ldexp(firstGap, s.Audits), 1/share)
	if share > 0 && float64(s.Replays+1) >= gap {
		return schedule{Audits: s.Audits + 1}, true
	}
	return schedule{Audits: s.Audits, Replays: s.Replays + 1}, false
}

// drawAudit follows the schedule of this state folder. Callers that race for it only put an audit off.
func (c Cache) drawAudit(ctx context.Context, fingerprint string) bool {
	entry := filestore.Entry[schedule]{Store: c.Files, Key: "audits " + fingerprint + " " + c.Spec.Name}
	entry.Store.Remote = nil

	before, _ := entry.Load(ctx)
	after, audit := before.next(c.Spec.Audit)
	if entry.Save(ctx, after) != nil {
		return rand.Float64() < c.Spec.Audit
	}
	return audit
}

// difference says how two runs of equal calls show that the program does not repeat itself, or gives "".
func (c Cache) difference(ctx context.Context, stored, run record.Run) string {
	if !madeAlike(c.Spec, stored, run) || c.hasOtherNeighbours(stored, run.Inputs) {
		return ""
	}

	for _, o := range c.Spec.Outputs {
		before, now := stored.Outputs[o.Name], run.Outputs[o.Name]
		if !slices.Equal(before, now) {
			return fmt.Sprintf("output %s was %s in run %s, and is now %s", o.Name, show(before, now), stored.ID,
				show(now, before))
		}
	}

	roles := []record.Role{record.ProducedFile}
	if len(c.Spec.Outputs)+len(c.Spec.Produces) == 0 {
		roles = []record.Role{record.KeptFile, record.StdoutFile} // which are all the result that there is
	}
	for _, role := range roles {
		if name := c.differingFile(ctx, stored.Stored.With(role), run.Stored.With(role)); name != "" {
			return fmt.Sprintf("%s is not what it was in run %s", name, stored.ID)
		}
	}
	return ""
}

// madeAlike reports whether two runs were made alike. Other knobs or another start may well give other digits.
func madeAlike(s *spec.Spec, a, b record.Run) bool {
	return !a.Start.IsWarm() && !b.Start.IsWarm() && spec.Describe(s.Knobs, a.Knobs) == spec.Describe(s.Knobs, b.Knobs)
}

// show gives the first value in which a quantity differs from another, with all its digits.
func show(q, other record.Quantity) string {
	for i, x := range q {
		if len(q) == len(other) && x != other[i] {
			return record.FormatNumber(x)
		}
	}
	return human.Count(len(q), "value")
}

func (c Cache) differingFile(ctx context.Context, before, now record.StoredFiles) string {
	for i, f := range now {
		name := cmp.Or(f.Name, string(f.Role))
		if i == len(before) || before[i].Name != f.Name || before[i].SHA256 != f.SHA256 && c.differ(ctx, before[i], f) {
			return name
		}
	}

	if len(before) > len(now) {
		return cmp.Or(before[len(now)].Name, string(before[len(now)].Role))
	}
	return ""
}

// differ reports whether two files differ by more than timings. One that cannot be read proves nothing.
func (c Cache) differ(ctx context.Context, a, b record.StoredFile) bool {
	var sums [2]string
	for i, f := range []record.StoredFile{a, b} {
		content, err := c.Files.Open(ctx, f)
		if err != nil {
			return false
		}
		sums[i], err = sumWithoutTimings(content)
		if errors.Join(err, content.Close()) != nil {
			return false
		}
	}
	return sums[0] != sums[1]
}
