// Package jobstore is the server's bbolt file: the jobs that have no outcome yet,
// the apps that they belong to, and the IDs of the runs that were lately stored.
package jobstore

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/boltcheck"
	"github.com/surtune/surtune/scheduler"
)

// Format is the version of the files that this release writes.
const Format = 1

// Jobs and registrations are JSON after a CRC-32, since bbolt checks only its own pages.
var (
	metaBucket     = []byte("meta")     // "format" → its number; also generationKey and setbacksKey
	jobsBucket     = []byte("jobs")     // ID → Entry
	appsBucket     = []byte("apps")     // AppID → protocol.Registration
	latestBucket   = []byte("latest")   // key of a history → the AppID last registered for it
	versionsBucket = []byte("versions") // history and a client's fingerprint → the workers'
	formatKey      = []byte("format")
)

// ErrDamaged marks a file that cannot be read.
var ErrDamaged = boltcheck.ErrDamaged

// Entry is a job and how far it has come.
type Entry struct {
	protocol.Job
	Sequence  uint64 `json:"sequence"` // its place in the order of arrival
	Attempts  int    `json:"attempts,omitempty"`
	Lease     *Lease `json:"lease,omitempty"`
	Cancelled bool   `json:"cancelled,omitempty"`
	// Returned says that its first attempt was sent ahead to a worker and came back, so that it does not count.
	Returned bool `json:"returned,omitempty"`
}

// Lease says which worker has a job.
type Lease struct {
	Worker  protocol.WorkerID `json:"worker"`
	Name    string            `json:"name"`
	Option  int               `json:"way,omitempty"`
	Grant   scheduler.Grant   `json:"grant"`
	Reason  string            `json:"reason,omitempty"`
	Started time.Time         `json:"started"`
}

// File is an open queue. It is safe for concurrent use.
type File struct {
	db   *bolt.DB
	now  func() time.Time
	kept uint64 // see keptIDs
}

// Open opens or makes the file. The caller must hold the server's lock.
func Open(path string) (*File, error) {
	f := &File{now: time.Now, kept: keptIDs}
	err := boltcheck.Guarded(func() (err error) {
		f.db, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second, FreelistType: bolt.FreelistMapType})
		if err != nil {
			return classify(err)
		}
		err = boltcheck.Check(f.db)
		if err != nil {
			return err
		}
		return f.db.Update(prepare)
	})
	if err != nil {
		if f.db != nil && !errors.Is(err, ErrDamaged) { // a panic may have left it locked
			_ = f.db.Close() // the first error is the one to report
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func prepare(tx *bolt.Tx) error {
	for _, name := range append(storedBuckets[:], metaBucket, jobsBucket, appsBucket, latestBucket, versionsBucket) {
		if _, err := tx.CreateBucketIfNotExists(name); err != nil {
			return err
		}
	}
	if format, _ := strconv.Atoi(string(tx.Bucket(metaBucket).Get(formatKey))); format > Format {
		return fmt.Errorf("it has format %d, from a newer surtune; upgrade this one", format)
	}
	return tx.Bucket(metaBucket).Put(formatKey, []byte(strconv.Itoa(Format)))
}

// Close gives the file up.
func (f *File) Close() error { return f.db.Close() }

func (f *File) view(do func(*bolt.Tx) error) error {
	return boltcheck.Guarded(func() error { return f.db.View(do) })
}

func (f *File) update(do func(*bolt.Tx) error) error {
	return boltcheck.Guarded(func() error { return f.db.Update(do) })
}

func encode[T any](value T) ([]byte, error) {
	data, err := json.Marshal(value)
	return append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data)), data...), err
}

func decode[T any](data []byte) (value T, err error) {
	if len(data) < crc32.Size || binary.BigEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]) {
		return value, fmt.Errorf("%w: its checksum does not match", ErrDamaged)
	}
	err = json.Unmarshal(data[crc32.Size:], &value)
	return value, err
}

// Jobs gives the jobs in their order of arrival, and names those that are damaged.
func (f *File) Jobs() (entries []Entry, damaged []protocol.ID, err error) {
	err = f.view(func(tx *bolt.Tx) error {
		return tx.Bucket(jobsBucket).ForEach(func(id, data []byte) error {
			if e, err := decode[Entry](data); err != nil {
				damaged = append(damaged, protocol.ID(id))
			} else {
				entries = append(entries, e)
			}
			return nil
		})
	})
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return entries, damaged, err
}

// Commit writes jobs, and then replaces the jobs of stored runs with a note, all at once.
func (f *File) Commit(jobs []Entry, stored []Stored) error {
	// bbolt splits pages only at commit, so unsorted keys would cost quadratic time.
	slices.SortFunc(jobs, func(a, b Entry) int { return cmp.Compare(a.Run.ID, b.Run.ID) })
	slices.SortFunc(stored, func(a, b Stored) int { return cmp.Compare(a.ID, b.ID) })
	return f.update(func(tx *bolt.Tx) error {
		for _, e := range jobs {
			if isStored(tx, e.Run.ID) {
				continue
			}
			data, err := encode(e)
			err = cmp.Or(err, tx.Bucket(jobsBucket).Put([]byte(e.Run.ID), data))
			if err != nil {
				return err
			}
		}
		return f.noteStored(tx, stored)
	})
}
