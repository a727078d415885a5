package index

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/surtune/surtune/internal/store/boltcheck"
	"github.com/surtune/surtune/internal/store/journal"
	"github.com/surtune/surtune/internal/store/record"
)

// The buckets. Their names carry the format's version, so an index of another
// format looks empty and is filled again.
var (
	// runBuckets has one for each class: keyOf a run → the run as JSON.
	runBuckets  = [classes][]byte{[]byte("2/runs"), []byte("2/calls"), []byte("2/answers")}
	idsBucket   = []byte("2/ids")   // ID → its class, then its key in that bucket
	filesBucket = []byte("2/files") // journal file → its stamp
	// undoneBucket keeps a run out if a copy of it arrives after its mark.
	undoneBucket = []byte("2/undone") // ID → 1
	// bbolt has no checksums, so the counts are there to show that a damaged file has dropped runs.
	factsBucket = []byte("2/facts") // a bucket's name → its count, and gapKey → nanoseconds
	gapKey      = []byte("gap")
)

// fileTable is the runs in a bbolt file, within one transaction.
type fileTable struct{ tx *bolt.Tx }

func (x *Index) viewFile(read func(table) error) error {
	return boltcheck.Guarded(func() error {
		return x.db.View(func(tx *bolt.Tx) error { return read(fileTable{tx}) })
	})
}

// reset empties the file, also of the buckets of other formats.
func (t fileTable) reset() error {
	var old [][]byte
	err := t.tx.ForEach(func(name []byte, _ *bolt.Bucket) error {
		old = append(old, bytes.Clone(name))
		return nil
	})
	for _, name := range old {
		err = errors.Join(err, t.tx.DeleteBucket(name))
	}
	if err != nil {
		return err
	}

	for _, name := range append([][]byte{idsBucket, filesBucket, undoneBucket, factsBucket}, runBuckets[:]...) {
		if _, err := t.tx.CreateBucket(name); err != nil {
			return err
		}
	}
	for _, key := range append([][]byte{gapKey, undoneBucket}, runBuckets[:]...) {
		err = errors.Join(err, setFact(t.tx, key, 0))
	}
	return err
}

// put adds the runs that the table lacks. Those that have no line yet are encoded.
func (t fileTable) put(runs []record.Run, lines map[record.ID][]byte) (err error) {
	type entry struct{ id, place []byte }
	var entries []entry
	var added [classes]int64
	byID, undone := t.tx.Bucket(idsBucket), t.tx.Bucket(undoneBucket)
	for _, run := range runs {
		if byID.Get([]byte(run.ID)) != nil || undone.Get([]byte(run.ID)) != nil {
			continue
		}
		value := lines[run.ID]
		if value == nil {
			value, err = journal.Encode(run)
		}
		if err != nil {
			return err
		}

		c := classOf(run)
		place := append([]byte{byte(c)}, keyOf(run)...)
		byTime := t.tx.Bucket(runBuckets[c])
		byTime.FillPercent = 0.95 // keys mostly arrive in order
		if err := byTime.Put(place[1:], value); err != nil {
			return err
		}
		entries = append(entries, entry{[]byte(run.ID), place})
		added[c]++
	}

	// bbolt splits pages only at commit, so unsorted keys would cost quadratic time.
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.id, b.id) })
	for _, e := range entries {
		if err := byID.Put(e.id, e.place); err != nil {
			return err
		}
	}

	for c, name := range runBuckets {
		count, err := fact(t.tx, name)
		if err := errors.Join(err, setFact(t.tx, name, count+added[c])); err != nil {
			return err
		}
	}
	return nil
}

// undo takes runs out for good, and gives the number of all that are undone.
func (t fileTable) undo(ids []record.ID) (total int, err error) {
	byID, undone := t.tx.Bucket(idsBucket), t.tx.Bucket(undoneBucket)
	count, err := fact(t.tx, undoneBucket)
	slices.Sort(ids)
	for i := 0; i < len(ids) && err == nil; i++ {
		id := []byte(ids[i])
		if undone.Get(id) != nil {
			continue
		}
		count, err = count+1, undone.Put(id, []byte{1})

		if place := bytes.Clone(byID.Get(id)); place != nil {
			name := runBuckets[place[0]]
			left, factErr := fact(t.tx, name)
			err = errors.Join(err, factErr, t.tx.Bucket(name).Delete(place[1:]), byID.Delete(id), setFact(t.tx, name, left-1))
		}
	}
	return int(count), errors.Join(err, setFact(t.tx, undoneBucket, count))
}

// keyOf gives a key that sorts as record.InOrder does, for any year.
func keyOf(run record.Run) (key []byte) {
	for _, t := range []time.Time{run.Position(), run.Started} {
		const signBit = 1 << 63
		key = binary.BigEndian.AppendUint64(key, uint64(t.Unix())^signBit)
		key = binary.BigEndian.AppendUint32(key, uint32(t.Nanosecond()))
	}
	return append(key, run.ID...)
}

func (t fileTable) newestFirst(c class) iter.Seq2[record.Run, error] {
	return func(yield func(record.Run, error) bool) {
		left, err := t.count(c)
		cursor := t.tx.Bucket(runBuckets[c]).Cursor()
		var later []byte
		for key, value := cursor.Last(); err != nil || key != nil || left != 0; key, value = cursor.Prev() {
			// Damage may drop an entry, or point it at another.
			if err != nil || key == nil || left == 0 || later != nil && bytes.Compare(key, later) >= 0 {
				yield(record.Run{}, boltcheck.ErrDamaged)
				return
			}
			if run, err := decode(value); !yield(run, err) || err != nil {
				return
			}
			left, later = left-1, key
		}
	}
}

func (t fileTable) withPrefix(prefix string) iter.Seq2[record.Run, error] {
	return func(yield func(record.Run, error) bool) {
		cursor, start := t.tx.Bucket(idsBucket).Cursor(), []byte(prefix)
		for id, place := cursor.Seek(start); id != nil && bytes.HasPrefix(id, start); id, place = cursor.Next() {
			// A damaged place panics, which viewFile reports.
			if run, err := decode(t.tx.Bucket(runBuckets[place[0]]).Get(place[1:])); !yield(run, err) || err != nil {
				return
			}
		}
	}
}

func (t fileTable) count(c class) (int, error) {
	n, err := fact(t.tx, runBuckets[c])
	return int(n), err
}

func decode(value []byte) (record.Run, error) {
	run, err := journal.Decode(value)
	if err != nil {
		return run, fmt.Errorf("%w: %w", boltcheck.ErrDamaged, err)
	}
	return run, nil
}
