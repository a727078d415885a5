package batch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/surtune/surtune/internal/store/atomicfile"
)

const pilotsFormat = 1

// pilotsFile is the file by which a restarted server finds its pilots again.
type pilotsFile struct {
	Format int      `json:"format"`
	Pilots []*pilot `json:"pilots"`
}

// pilot is a batch job that has not been seen to end. It is written down before it
// is submitted, so it is found by its name even if its ID never came back.
type pilot struct {
	Name      string    `json:"name"`
	Cluster   string    `json:"cluster"`
	ID        string    `json:"id,omitempty"`
	Size      size      `json:"size"`
	Submitted time.Time `json:"submitted"`
	Joined    bool      `json:"joined,omitempty"` // its worker has reached the server
	// Dropped says that it was cancelled or its submission failed, so its end is no failure.
	Dropped bool `json:"dropped,omitempty"`

	present bool      // its worker is with the server now
	arrived time.Time // when it came, until it has proved of use
	wanted  time.Time // when waiting runs last counted on it
	reason  string    // the batch system's latest word on it
	late    bool      // its long wait has been logged
}

func readPilots(path string) ([]*pilot, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var l pilotsFile
	err = json.Unmarshal(data, &l)
	if l.Format > pilotsFormat {
		return nil, fmt.Errorf("%s has format %d, from a newer surtune; upgrade this one", path, l.Format)
	}
	sound := err == nil && l.Format > 0
	for _, p := range l.Pilots {
		sound = sound && p != nil && p.Size.Cores > 0 && p.Size.Cores <= 1024 && p.Size.GPUs <= 64
	}
	if !sound {
		return nil, fmt.Errorf("%s is damaged; remove it, and the pilots that it listed will leave when idle", path)
	}
	return l.Pilots, nil
}

func writePilots(path string, pilots []*pilot) error {
	data, err := json.Marshal(pilotsFile{pilotsFormat, pilots})
	if err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}
