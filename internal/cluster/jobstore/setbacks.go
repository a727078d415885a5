package jobstore

import (
	"cmp"

	bolt "go.etcd.io/bbolt"

	"github.com/surtune/surtune/internal/cluster/protocol"
)

var setbacksKey = []byte("setbacks")

// Setbacks gives what SetSetbacks last stored.
func (f *File) Setbacks() (s protocol.Setbacks) {
	// They are only shown, so after an error the record starts afresh.
	_ = f.view(func(tx *bolt.Tx) (err error) {
		s, err = decode[protocol.Setbacks](tx.Bucket(metaBucket).Get(setbacksKey))
		return err
	})
	return s
}

// SetSetbacks stores the record of lost workers and repeated jobs.
func (f *File) SetSetbacks(s protocol.Setbacks) error {
	data, err := encode(s)
	return f.update(func(tx *bolt.Tx) error { return cmp.Or(err, tx.Bucket(metaBucket).Put(setbacksKey, data)) })
}
