package jobstore

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"syscall"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/surtune/surtune/internal/cluster/protocol"
)

// classify tells a file that bbolt cannot make sense of from one that it cannot get at.
func classify(err error) error {
	_, ofPath := errors.AsType[*fs.PathError](err)
	_, ofSystem := errors.AsType[syscall.Errno](err)
	if ofPath || ofSystem || errors.Is(err, bolterrors.ErrTimeout) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}

// Register stores a registration, as its user's latest of its history.
func (f *File) Register(id protocol.AppID, history string, e protocol.Registration) error {
	data, err := encode(e)
	if err != nil {
		return err
	}

	key := []byte(path.Join(history, e.User))
	if e.Copy {
		key = append(key, "/copy"...)
	}
	return f.update(func(tx *bolt.Tx) error {
		return cmp.Or(tx.Bucket(appsBucket).Put([]byte(id), data), tx.Bucket(latestBucket).Put(key, []byte(id)))
	})
}

// Registration gives what Register stored.
func (f *File) Registration(id protocol.AppID) (e protocol.Registration, err error) {
	err = f.view(func(tx *bolt.Tx) error {
		data := tx.Bucket(appsBucket).Get([]byte(id))
		if data == nil {
			return errors.New("the server does not know that app; run the command again")
		}
		e, err = decode[protocol.Registration](data)
		return err
	})
	return e, err
}

// Latest gives the app that was last registered for each history by each user, in the order of their keys.
func (f *File) Latest() (ids []protocol.AppID, err error) {
	err = f.view(func(tx *bolt.Tx) error {
		return tx.Bucket(latestBucket).ForEach(func(_, id []byte) error {
			ids = append(ids, protocol.AppID(id))
			return nil
		})
	})
	return ids, err
}

// Version gives the fingerprint that workers last reported for an app that a client knows by another, or "".
func (f *File) Version(history, fingerprint string) (theirs string) {
	// After an error the next run tells it again.
	_ = f.view(func(tx *bolt.Tx) error {
		theirs = string(tx.Bucket(versionsBucket).Get([]byte(history + " " + fingerprint)))
		return nil
	})
	return theirs
}

// SetVersion stores what Version gives.
func (f *File) SetVersion(history, fingerprint, theirs string) error {
	return f.update(func(tx *bolt.Tx) error {
		return tx.Bucket(versionsBucket).Put([]byte(history+" "+fingerprint), []byte(theirs))
	})
}
