// Package snapshot holds everything that was learned about one fingerprint of an
// app, in one file that each call can load quickly.
package snapshot

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"time"

	"github.com/surtune/surtune/internal/engine/encode"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/surrogate"
	"github.com/surtune/surtune/tuner"
)

// Format is the version of the files that this release writes. A file is one
// line, "surtune-snapshot FORMAT CRC32", and then the gob of a Snapshot.
const Format = 1

const headerForm = "surtune-snapshot %d %08x\n"

// ErrNewer marks a file that a later release wrote.
var ErrNewer = errors.New("from a newer surtune; upgrade to read it")

// Snapshot is derived from the journal, and never changes once built. A gob matches
// fields by name, so they keep theirs.
type Snapshot struct {
	Fingerprint string
	Question    string    // the digest of the spec's goal and trust
	Covers      []string  // the journal files that it was learned from, sorted
	Runs        int       // how many they hold
	Latest      time.Time // the greatest position among them
	// Learning is the CPU time in seconds spent on this snapshot and those before it.
	Learning float64
	// Spec is the spec's text. Only a pinned model has it, so that `predict` needs no other file.
	Spec string

	Layout    encode.Layout
	Surrogate *surrogate.Surrogate // nil if the spec states no tolerance
	Taught    string               // a digest of the runs that the surrogate was learned from
	Thorough  bool                 // its model was chosen with full effort
	Distils   bool                 // it was distilled, if it can be

	Policies []Policy

	Gap    time.Time // up to which damage to the journal may have taken runs
	Recent Recent
	Checks Recent // the latest reference runs, and runs that were compared with them
}

// Policy chooses the knobs on one kind of machine.
type Policy struct {
	Machine record.Machine
	Policy  *tuner.Policy
	// UsualSeconds is how long valid runs have lately taken at most.
	UsualSeconds float64
	// Devices is empty unless the spec has a choice of devices.
	Devices []DevicePolicy
}

// DevicePolicy chooses the other knobs for one value of the `device` knob.
type DevicePolicy struct {
	Device string
	Policy *tuner.Policy
}

// Question gives the digest that a snapshot for this spec carries.
func Question(s *spec.Spec) string { return spec.Digest(s.Goal(), s.Accuracy()) }

// Horizon says how far the history was known to the snapshot, which may be nil.
func (s *Snapshot) Horizon() record.Horizon {
	if s == nil {
		return record.Horizon{}
	}
	return record.Horizon{Latest: s.Latest, Gap: s.Gap}
}

// Covered reports whether the snapshot, which may be nil, was learned from a journal file.
func (s *Snapshot) Covered(name string) bool {
	if s == nil {
		return false
	}
	_, found := slices.BinarySearch(s.Covers, name)
	return found
}

// Policy gives the policy for a machine, or nil.
func (s *Snapshot) Policy(m record.Machine) *Policy {
	if s != nil {
		for i, p := range s.Policies {
			if p.Machine == m {
				return &s.Policies[i]
			}
		}
	}
	return nil
}

// Encode gives the content of the snapshot's file.
func (s *Snapshot) Encode() ([]byte, error) {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(s); err != nil {
		return nil, err
	}
	return append(fmt.Appendf(nil, headerForm, Format, crc32.ChecksumIEEE(body.Bytes())), body.Bytes()...), nil
}

// Decode reads what Encode gives.
func Decode(data []byte) (*Snapshot, error) {
	header, body, _ := bytes.Cut(data, []byte{'\n'})
	var format int
	var sum uint32
	n, _ := fmt.Sscanf(string(header)+"\n", headerForm, &format, &sum)
	switch {
	case n >= 1 && format > Format:
		return nil, fmt.Errorf("it has format %d, %w", format, ErrNewer)
	case n < 2:
		return nil, errors.New("it is not a file that `surtune learn` wrote")
	case sum != crc32.ChecksumIEEE(body):
		return nil, errors.New("it is damaged (its checksum does not match)")
	}
	s := &Snapshot{}
	if err := gob.NewDecoder(bytes.NewReader(body)).Decode(s); err != nil {
		return nil, err
	}
	return s, nil
}

// Load reads a snapshot's file.
func Load(path string) (*Snapshot, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return decodeFile(path, data)
}

func decodeFile(path string, data []byte) (*Snapshot, error) {
	s, err := Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}
