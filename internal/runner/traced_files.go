package runner

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/surtune/surtune/internal/runner/trace"
	"github.com/surtune/surtune/internal/store/record"
)

// hostFolders hold the configuration and state of a host, which differ between hosts that give the same results.
var hostFolders = []string{
	"/etc", "/run", "/var/run", "/var/lock", "/var/cache", "/var/log", "/var/spool", "/var/db", "/var/lib/sss",
	"/usr/lib/locale", "/usr/share/locale", "/usr/share/zoneinfo", "/usr/share/terminfo", "/lib/terminfo",
}

func ofHost(path string) bool {
	name := filepath.Base(path)
	return device(path) || name == ".Xauthority" || name == "gconv-modules.cache" || strings.HasPrefix(name, "krb5cc_") ||
		slices.ContainsFunc(hostFolders, func(dir string) bool { return within(dir, path) })
}

// relevant picks the traced files that later calls should verify, under the paths at which to do so.
func (r Runner) relevant(files []trace.File, inputs record.Values) (picked []trace.File) {
	coverage, _ := r.Coverage() // after an error it covers nothing
	ours := []string{string(r.State.Root), filepath.Join(r.Spec.Dir, filepath.Base(r.Spec.Path))}
	ours = append(ours, coverage.Paths()...)
	for _, v := range inputs {
		if v.File != nil {
			ours = append(ours, v.File.Path)
		}
	}
	leftOut := func(path string) bool {
		return ofHost(path) || slices.ContainsFunc(ours, func(dir string) bool { return within(dir, path) })
	}
	for _, path := range slices.Clone(ours) {
		ours = append(ours, realPath(path))
	}

	for _, f := range files {
		if device(f.Path) || isLibrarySearch(f) {
			continue
		}

		// A link is followed anew by each call, unless it is gone by then or the host's own.
		named, target := filepath.Clean(f.Path), targetOf(f)
		if leftOut(named) || realPath(named) != target {
			named = target
		}
		f.Path = r.fromHome(named)
		if !leftOut(target) {
			picked = append(picked, f)
		}
	}
	return picked
}

// fromHome undoes the links in the path of the spec's folder, since the kernel tells of working folders without them.
func (r Runner) fromHome(path string) string {
	if name, inside := strings.CutPrefix(path, realPath(r.Spec.Dir)+"/"); inside {
		return filepath.Join(r.Spec.Dir, name)
	}
	return path
}

// targetOf gives the real path of a traced file. The links that a run made in its folder have gone with that.
func targetOf(f trace.File) string {
	if _, err := os.Lstat(f.Path); err != nil && f.Target != "" {
		return f.Target
	}
	return realPath(f.Path)
}

func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}

// isLibrarySearch reports whether a file is one of the many places in which the loader did not find a library.
func isLibrarySearch(f trace.File) bool {
	return (strings.HasSuffix(f.Path, ".so") || strings.Contains(f.Path, ".so.")) && f.Role() == trace.Absent
}

// twinWithNeighbours finds a file input with an equal namesake in another folder, under which the program was seen
// to read files. The two count as one input, though they may include different files.
func (r Runner) twinWithNeighbours(inputs record.Values) (name, twin string) {
	folders := sync.OnceValue(r.readFolders)
	for _, v := range r.Spec.Inputs {
		given := inputs[v.Name]
		if given.File == nil || v.Field {
			continue
		}

		for _, folder := range folders() {
			path := filepath.Join(folder, filepath.Base(given.File.Path))
			if info, err := os.Stat(path); err != nil || info.IsDir() || info.Size() != given.File.Size {
				continue
			}
			other, err := r.FileInput(v, path, folder)
			if err == nil && other.Text != given.Text && other.Key() == given.Key() {
				return v.Name, path
			}
		}
	}
	return "", ""
}

// readFolders lists the folders that hold the traced files, at any depth.
func (r Runner) readFolders() []string {
	fingerprint, _ := r.Fingerprint() // after an error nothing is traced
	folders := map[string]bool{}
	for _, path := range r.readPaths(fingerprint) {
		for dir := filepath.Dir(path); !folders[dir]; dir = filepath.Dir(dir) {
			folders[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(folders))
}
