package fingerprint

import (
	"cmp"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/surtune/surtune/internal/runner/process"
)

// A Resolver finds and hashes the programs and files of one fingerprint. It
// looks at each folder of a search path once, however many names are sought
// there, so it must not outlive that fingerprint. It is not safe for concurrent use.
type Resolver struct {
	// Transient keeps the names that are sought out of the cache, for names that differ from call to call.
	Transient bool

	hasher *Hasher
	stamps map[string]stamp
	paths  map[string]*searchPath
}

// searchPath is the state of a list of folders, such as PATH.
type searchPath struct {
	folders []string
	// unsettled marks the folders that may change without their stamps showing it, and relative ones.
	unsettled []bool
	state     key // changes when a name comes to or leaves any other folder
}

// Resolver returns a new Resolver that remembers in h.
func (h *Hasher) Resolver() *Resolver {
	return &Resolver{hasher: h, stamps: map[string]stamp{}, paths: map[string]*searchPath{}}
}

// File is Hasher.File for a file that later calls will ask about too, so that even a small one is remembered.
func (r *Resolver) File(path string) (string, error) {
	sum, _, err := r.hasher.regularFile(path, 0)
	return sum, err
}

func (r *Resolver) stampOf(path string) stamp {
	s, known := r.stamps[path]
	if !known {
		s = r.hasher.currentStamp(path)
		r.stamps[path] = s
	}
	return s
}

func (r *Resolver) searchPath(list string) *searchPath {
	if p := r.paths[list]; p != nil {
		return p
	}

	// Users who share a cache may not all be allowed into the same folders.
	p, now := &searchPath{}, r.hasher.now()
	state := []byte(strconv.Itoa(os.Getuid()) + "\x00" + list)
	for folder := range strings.SplitSeq(list, ":") {
		folder = cmp.Or(folder, ".")
		unsettled := !filepath.IsAbs(folder) || !r.stampOf(folder).settled(now)
		p.folders, p.unsettled = append(p.folders, folder), append(p.unsettled, unsettled)
		if unsettled {
			state = append(state, 0)
		} else {
			state = r.stampOf(folder).appendTo(append(state, 1))
		}
	}

	p.state = keyOf(state)
	r.paths[list] = p
	return p
}

// covers reports whether the state follows the changes to a folder.
func (p *searchPath) covers(folder string) bool {
	i := slices.Index(p.folders, folder)
	return i >= 0 && !p.unsettled[i]
}

// LookPath gives what process.LookPath does for a name with no slash, or "" if
// there is no such program. The cache says which folders hold that name, so
// only they are tried.
func (r *Resolver) LookPath(name, dir string, env []string) string {
	p := r.searchPath(process.SearchPath(env))
	holds := r.holders(p, name)

	var candidates []string
	for i, folder := range p.folders {
		if holds[i] || p.unsettled[i] {
			candidates = append(candidates, folder)
		}
	}
	if len(candidates) == 0 {
		return ""
	}

	path, _ := process.LookPath(name, dir, []string{"PATH=" + strings.Join(candidates, ":")})
	return path
}

// holders gives the indices of the settled folders that have an entry of this name, of whatever kind.
func (r *Resolver) holders(p *searchPath, name string) map[int]bool {
	const width = 4 // bytes of an index; the value's first byte only keeps it from being empty
	k := keyOf([]byte("on path " + string(p.state[:]) + name))
	value := r.hasher.cache.get(k)
	if value == nil {
		value = []byte{0}
		for i, folder := range p.folders {
			if !p.unsettled[i] && exists(folder+"/"+name) {
				value = binary.LittleEndian.AppendUint32(value, uint32(i))
			}
		}
		if !r.Transient {
			r.hasher.cache.put(k, value)
		}
	}

	holds := map[int]bool{}
	for rest := value[1:]; len(rest) >= width; rest = rest[width:] {
		holds[int(binary.LittleEndian.Uint32(rest))] = true
	}
	return holds
}
