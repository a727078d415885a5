package jobstore

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/surtune/surtune/internal/cluster/protocol"
)

// A stored run's ID is forgotten only once it is both older than Remembered and not among the
// latest keptIDs. Each of two buckets is filled in turn, and emptied when its turn comes again.
const (
	// Remembered is how long a File is sure to know of a stored run.
	Remembered = 7 * 24 * time.Hour
	keptIDs    = 100_000
)

var (
	// Each maps an ID to the key of the history that holds its run.
	storedBuckets = [2][]byte{[]byte("stored"), []byte("stored-odd")}
	generationKey = []byte("generation")
)

// Stored says which history holds a run.
type Stored struct {
	ID      protocol.ID
	History string
}

// generation describes the bucket that is being filled.
type generation struct {
	Number int       `json:"number"`
	Began  time.Time `json:"began"`
	IDs    uint64    `json:"ids"`
}

func (g generation) bucket() []byte { return storedBuckets[g.Number%2] }

// generationOf gives the zero generation for a file that has none, and a late one if it is damaged.
func generationOf(tx *bolt.Tx) generation {
	data := tx.Bucket(metaBucket).Get(generationKey)
	g, err := decode[generation](data)
	if err != nil && data != nil {
		return generation{Number: len(storedBuckets)}
	}
	return g
}

// noteStored replaces the jobs of stored runs with their IDs.
func (f *File) noteStored(tx *bolt.Tx, stored []Stored) error {
	if len(stored) == 0 {
		return nil
	}
	g, err := f.makeRoom(tx)
	if err != nil {
		return err
	}

	jobs, ids := tx.Bucket(jobsBucket), tx.Bucket(g.bucket())
	for _, s := range stored {
		if err := cmp.Or(jobs.Delete([]byte(s.ID)), ids.Put([]byte(s.ID), []byte(s.History))); err != nil {
			return err
		}
	}

	g.IDs += uint64(len(stored))
	data, err := encode(g)
	return cmp.Or(err, tx.Bucket(metaBucket).Put(generationKey, data))
}

// makeRoom gives the generation to fill. If a new one is due, it forgets the last but one.
func (f *File) makeRoom(tx *bolt.Tx) (generation, error) {
	g, now := generationOf(tx), f.now()
	if g.Began.IsZero() {
		g.Began = now
	}
	if g.IDs < f.kept || now.Sub(g.Began) < Remembered {
		return g, nil
	}

	g = generation{Number: g.Number + 1, Began: now}
	if err := tx.DeleteBucket(g.bucket()); err != nil {
		return g, err
	}
	_, err := tx.CreateBucket(g.bucket())
	return g, err
}

func isStored(tx *bolt.Tx, id protocol.ID) bool {
	return slices.ContainsFunc(storedBuckets[:], func(name []byte) bool { return tx.Bucket(name).Get([]byte(id)) != nil })
}

// Has reports whether a run is stored, as far as the file remembers.
func (f *File) Has(id protocol.ID) (has bool) {
	// After an error it may be stored again, and readers drop the repeat.
	_ = f.view(func(tx *bolt.Tx) error {
		has = isStored(tx, id)
		return nil
	})
	return has
}

// HasForgotten reports whether there are stored runs of which only the journals know.
func (f *File) HasForgotten() bool {
	forgotten := true
	// After an error the journals must be asked too.
	_ = f.view(func(tx *bolt.Tx) error {
		forgotten = generationOf(tx).Number >= len(storedBuckets)
		return nil
	})
	return forgotten
}

// Find gives the first few stored runs that it remembers whose ID starts with prefix.
func (f *File) Find(prefix protocol.ID, most int) (found []Stored, err error) {
	err = f.view(func(tx *bolt.Tx) error {
		for _, name := range storedBuckets {
			c := tx.Bucket(name).Cursor()
			id, history := c.Seek([]byte(prefix))
			for n := 0; n < most && id != nil && bytes.HasPrefix(id, []byte(prefix)); n++ {
				found = append(found, Stored{protocol.ID(id), string(history)})
				id, history = c.Next()
			}
		}
		return nil
	})

	slices.SortFunc(found, func(a, b Stored) int { return cmp.Compare(a.ID, b.ID) })
	found = slices.Compact(found)
	return found[:min(len(found), most)], err
}
