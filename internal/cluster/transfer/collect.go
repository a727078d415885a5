package transfer

import (
	"context"
	"strings"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transport"
	"github.com/surtune/surtune/internal/store/filestore"
)

// Grace is how long an object is safe after it was last written: its upload may be under way, or
// the job or outcome that will refer to it. It is several times transport.Renewal.
const Grace = time.Hour

// Why an object is garbage.
const (
	unfinished = "left by a transfer that was cut off"
	unclaimed  = "kept files of no stored run"
	overQuota  = "unused, and over the quota"
)

// Needs is what refers to objects.
type Needs struct {
	Files map[string]bool      // the SHA-256 of those that jobs and apps list
	Jobs  map[protocol.ID]bool // in the queue, so any of their attempts may yet be stored
	Kept  map[protocol.Attempt]bool
}

// Add notes a manifest's files.
func (n Needs) Add(m protocol.Manifest) {
	for _, item := range m {
		n.Files[item.SHA256] = true
	}
}

// Plan says what a collection keeps and removes.
type Plan struct {
	protocol.StoreUse
	objects []transport.Object // one for each of Garbage
}

// PlanCollection chooses what nothing can use again and, oldest first, the spare files beyond a quota.
// It leaves alone an object of a kind that it does not know.
func PlanCollection(objects []transport.Object, needs Needs, quota int64, now time.Time) Plan {
	p := Plan{StoreUse: protocol.StoreUse{Quota: quota, Garbage: []protocol.Garbage{}}}
	recent := func(o transport.Object) bool { return now.Sub(o.Written) < Grace }

	var items []filestore.Item
	spare := map[string]transport.Object{}
	for _, o := range objects {
		attempt, kept := AttemptOf(o)
		switch {
		case needs.Jobs[attempt.ID] && kept, o.Whole && needs.Kept[attempt] && kept:
			p.Needed += o.Size
		case (kept || !o.Whole) && recent(o):
			p.Recent += o.Size
		case !o.Whole:
			p.discard(o, unfinished)
		case kept:
			p.discard(o, unclaimed)
		case needs.isSpare(o.Name):
			items, spare[o.Name] = append(items, filestore.Item{Name: o.Name, Size: o.Size, Used: o.Written}), o
		default:
			p.Needed += o.Size
		}
	}

	evicted, _ := filestore.Evictions(items, quota)
	for _, item := range evicted {
		if o := spare[item.Name]; recent(o) {
			p.Recent += o.Size
		} else {
			p.discard(o, overQuota)
		}
		delete(spare, item.Name)
	}
	for _, o := range spare {
		p.Spare += o.Size
	}
	return p
}

// isSpare reports whether an object can be made or sent again by whoever wants it next.
func (n Needs) isSpare(name string) bool {
	if sum, sent := strings.CutPrefix(name, sentPrefix); sent {
		return !n.Files[sum]
	}
	return strings.HasPrefix(name, storePrefix) && !strings.HasPrefix(name, storePrefix+filestore.Permanent)
}

func (p *Plan) discard(o transport.Object, reason string) {
	p.objects = append(p.objects, o)
	p.Garbage = append(p.Garbage, protocol.Garbage{Name: o.Name, Size: o.Size, Written: o.Written, Reason: reason})
}

// Remove removes the garbage, less what has come into use since it was listed, and says what it did.
func (p Plan) Remove(ctx context.Context, conn *transport.Conn) (protocol.StoreUse, error) {
	done := p.StoreUse
	done.Garbage = []protocol.Garbage{}
	for i, o := range p.objects {
		removed, err := conn.Remove(ctx, o)
		switch {
		case err != nil:
			return done, err
		case removed:
			done.Garbage = append(done.Garbage, p.Garbage[i])
		default:
			done.Recent += o.Size
		}
	}
	return done, nil
}
