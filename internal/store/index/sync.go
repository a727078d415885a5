package index

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/surtune/surtune/internal/store/boltcheck"
	"github.com/surtune/surtune/internal/store/journal"
	"github.com/surtune/surtune/internal/store/record"
)

// Contents says what Sync found in the journal.
type Contents struct {
	Files  []string // all of the journal's
	Damage []error
	Gap    time.Time // up to which damage may have taken runs
	Undone int       // the imported runs that have been taken out again
	// Unreadable says why some files could not be opened. Their runs are not lost, but the index lacks them.
	Unreadable []error
}

// take notes the damage in some files, and gives their runs, oldest first, and the runs that they undo.
func (c *Contents) take(files []journal.File) (runs []record.Run, undone []record.ID) {
	for _, file := range files {
		if file.Unreadable {
			c.Unreadable = append(c.Unreadable, file.Damage...)
			continue
		}

		runs, c.Damage = append(runs, file.Runs...), append(c.Damage, file.Damage...)
		if file.Gap.After(c.Gap) {
			c.Gap = file.Gap
		}
	}

	runs = record.InOrder(runs)
	undone = record.Undone(runs)
	return slices.DeleteFunc(record.WithoutUndone(runs), record.Run.IsMark), undone
}

// journalError is a failure that no other index would mend.
type journalError struct{ error }

func (e journalError) Unwrap() error { return e.error }

// Sync makes the index agree with the journal. With onlyReal it serves only
// queries for real runs, and opens no file that holds nothing but answers. If
// the index's file is damaged, or its disk is full, the journal stands in.
func (x *Index) Sync(onlyReal bool) (c Contents, err error) {
	x.onlyReal = onlyReal
	if x.db == nil {
		return x.syncMemory()
	}

	err = x.update(func(t fileTable) (err error) {
		c, err = x.syncFile(t)
		return err
	})
	if _, unreadable := errors.AsType[journalError](err); err != nil && !unreadable {
		return x.abandon()
	}
	return c, err
}

func (x *Index) update(write func(fileTable) error) error {
	return boltcheck.Guarded(func() error {
		return x.db.Update(func(tx *bolt.Tx) error { return write(fileTable{tx}) })
	})
}

func (x *Index) unwanted(name string) bool { return x.onlyReal && journal.OnlyAnswers(name) }

func (x *Index) syncMemory() (c Contents, err error) {
	files, listed, err := x.journal.ReadNew(x.unwanted)
	c.Files = listed
	runs, undone := c.take(files)
	x.memory, c.Undone = newMemoryTable(runs), len(undone)
	return c, err
}

// abandon drops a damaged file, which a panic may have left locked, and goes on without it.
func (x *Index) abandon() (Contents, error) {
	old := x.db
	x.db = nil
	_ = os.Remove(old.Path()) // if it stays, the next command drops it again
	go func() { _ = boltcheck.Guarded(old.Close) }()
	return x.syncMemory()
}

func (x *Index) syncFile(t fileTable) (c Contents, err error) {
	if x.outdated(t.tx) {
		if err := t.reset(); err != nil {
			return c, err
		}
	}

	stamps := t.tx.Bucket(filesBucket)
	files, listed, err := x.journal.ReadNew(func(name string) bool {
		return x.unwanted(name) || stamps.Get([]byte(name)) != nil
	})
	if err != nil {
		return c, journalError{err}
	}
	for _, file := range files {
		// A damaged file is read again each time, so that it is named each time.
		if len(file.Damage) == 0 {
			err = errors.Join(err, stamps.Put([]byte(file.Name), x.stamp(file.Name)))
		}
	}

	c.Files = listed
	runs, undone := c.take(files)
	if err == nil {
		c.Undone, err = t.undo(undone)
	}
	return c, errors.Join(err, t.put(runs, journal.LongLines(files)), keepLatestGap(t.tx, &c.Gap))
}

// keepLatestGap sets both the stored gap and the given one to the later of the two.
func keepLatestGap(tx *bolt.Tx, gap *time.Time) error {
	stored, err := fact(tx, gapKey)
	if err != nil {
		return err
	}
	if !gap.IsZero() && gap.UnixNano() > stored {
		return setFact(tx, gapKey, gap.UnixNano())
	}
	if stored != 0 {
		*gap = time.Unix(0, stored).UTC()
	}
	return nil
}

// outdated reports whether a file that the index took in has changed or gone:
// only the journal can say whether its runs were merged or deleted.
func (x *Index) outdated(tx *bolt.Tx) bool {
	stamps := tx.Bucket(filesBucket)
	return stamps == nil || tx.Bucket(undoneBucket) == nil || stamps.ForEach(func(name, stamp []byte) error {
		if !bytes.Equal(stamp, x.stamp(string(name))) {
			return os.ErrNotExist
		}
		return nil
	}) != nil
}

func (x *Index) stamp(name string) []byte {
	info, err := os.Stat(filepath.Join(x.journal.Dir, name))
	if err != nil {
		return []byte("gone")
	}
	return fmt.Appendf(nil, "%d %d", info.Size(), info.ModTime().UnixNano())
}

// Merged notes a compaction of files that Sync has listed, which spares the index a rebuild.
func (x *Index) Merged(done journal.Merge) error {
	if x.db == nil || len(done.Parts) == 0 {
		return nil
	}

	return x.update(func(t fileTable) (err error) {
		stamps, allAnswers := t.tx.Bucket(filesBucket), true
		for _, part := range done.Parts {
			allAnswers = allAnswers && stamps.Get([]byte(part)) != nil
			err = errors.Join(err, stamps.Delete([]byte(part)))
		}
		for _, name := range done.Into {
			if allAnswers || !journal.OnlyAnswers(name) {
				err = errors.Join(err, stamps.Put([]byte(name), x.stamp(name)))
			}
		}
		return err
	})
}
