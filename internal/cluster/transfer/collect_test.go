package transfer

import (
	"maps"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
)

func TestCollectionTakesOnlyWhatNothingRefersTo(t *testing.T) {
	const size = 1 << 20
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	object := func(name string, hours time.Duration, whole bool) transport.Object {
		return transport.Object{Name: name, Size: size, Written: now.Add(-hours * time.Hour), Whole: whole}
	}
	objects := []transport.Object{
		object("sha256/listed", 99, true), object("kept/stored/2", 99, true), object("kept/running/1", 99, false),
		object("store/v1/permanent/reads/a", 99, true), object("of/a/later/release", 99, true),
		object("sha256/on-its-way", 0, false), object("kept/late/1", 0, true),
		object("sha256/oldest", 9, true), object("store/v1/content/b", 5, true), object("sha256/just-sent", 0, true),
		object("kept/stored/1", 2, true), object("kept/unknown/1", 2, true),
		object("sha256/cut", 2, false), object("", 2, false),
	}
	needs := Needs{
		Files: map[string]bool{"listed": true}, Jobs: map[protocol.ID]bool{"running": true},
		Kept: map[protocol.Attempt]bool{{ID: "stored", Number: 2}: true},
	}

	for _, c := range []struct {
		quota, spare, recent int64
		evicted              []string
	}{
		{quota: 3 * size, spare: 3, recent: 2},
		{quota: 3*size - 1, spare: 2, recent: 2, evicted: []string{"sha256/oldest"}},
		{quota: 0, spare: 0, recent: 3, evicted: []string{"sha256/oldest", "store/v1/content/b"}},
	} {
		want := map[string]string{
			"kept/stored/1": unclaimed, "kept/unknown/1": unclaimed, "sha256/cut": unfinished, "": unfinished,
		}
		for _, name := range c.evicted {
			want[name] = overQuota
		}

		p, got := PlanCollection(objects, needs, c.quota, now), map[string]string{}
		for _, g := range p.Garbage {
			got[g.Name] = g.Reason
		}
		if !maps.Equal(got, want) || p.Needed != 5*size || p.Spare != c.spare*size || p.Recent != c.recent*size {
			t.Errorf("with a quota of %d: %+v", c.quota, p.StoreUse)
		}
	}
}
