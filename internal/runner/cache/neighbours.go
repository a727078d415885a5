package cache

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/surtune/surtune/internal/store/record"
)

// hasOtherNeighbours reports whether a file input lies in another folder than a stored run's did, and the
// program may have read files by their place beside it. Equal decks can then include different meshes.
func (c Cache) hasOtherNeighbours(stored record.Run, inputs record.Values) bool {
	for name, value := range inputs {
		before := stored.Inputs[name].File
		if c.Reads == nil || value.File == nil || before == nil {
			continue
		}

		from, to := filepath.Dir(before.Path), filepath.Dir(value.File.Path)
		if from != to && slices.ContainsFunc(c.Reads(stored.Fingerprint), func(read string) bool {
			return isNeighbour(read, from, to)
		}) {
			return true
		}
	}
	return false
}

// isNeighbour reports whether a file lies under the folder from, or has a counterpart
// that the same relative path reaches from the folder to.
func isNeighbour(path, from, to string) bool {
	way, err := filepath.Rel(from, path)
	if err != nil || filepath.IsLocal(way) {
		return true
	}

	other := filepath.Join(to, way)
	_, err = os.Stat(other)
	return other != path && err == nil
}
