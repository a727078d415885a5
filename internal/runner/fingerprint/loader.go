package fingerprint

import (
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/runner/process"
)

// A loader finds a program's libraries by the rules of ld.so(8), and notes
// every path whose change could change what it finds.
type loader struct {
	libraryPath, preload string

	program *object
	objects []*object
	files   []string
	names   map[string]bool // that need no further search
	system  map[string][]cachedLibrary

	watched []string
	stamps  map[string]stamp
	err     error // if set, libraries may be missing from files
}

func newLoader(env []string) *loader {
	l := &loader{names: map[string]bool{}, stamps: map[string]stamp{}}
	l.libraryPath, _ = process.Getenv(env, "LD_LIBRARY_PATH")
	l.preload, _ = process.Getenv(env, "LD_PRELOAD")
	return l
}

// settings is all that the search depends on besides the watched paths.
func (l *loader) settings() string { return l.libraryPath + "\x00" + l.preload }

// watch reports whether path exists. It must come before path is read.
func (l *loader) watch(path string) bool {
	s, ok := l.stamps[path]
	if !ok {
		s = stampOf(path)
		l.stamps[path], l.watched = s, append(l.watched, path)
	}
	return s != stamp{}
}

func (l *loader) read(path string) []byte {
	l.watch(path)
	data, _ := os.ReadFile(path)
	return data
}

func (l *loader) object(path string) *object {
	o, err := readObject(path)
	if err != nil {
		l.err = err
	}
	return o
}

// load returns path and the files of its libraries, in the order of loading.
// One that is not found is left out; the program will say so when it runs.
func (l *loader) load(path string) []string {
	l.watch(path)
	l.program = l.object(path)
	if l.program == nil {
		return []string{path}
	}
	l.add(l.program, nil)
	if l.program.interpreter == "" {
		return l.files
	}
	preloads := l.preload + " " + string(l.read("/etc/ld.so.preload"))
	l.require(l.program.interpreter, l.program)
	for _, name := range strings.Fields(strings.ReplaceAll(preloads, ":", " ")) {
		l.require(name, l.program)
	}
	for i := 0; i < len(l.objects); i++ {
		for _, name := range l.objects[i].needed {
			l.require(name, l.objects[i])
		}
	}
	return l.files
}

func (l *loader) add(o, by *object) {
	l.names[o.soname] = true
	if !slices.ContainsFunc(l.files, func(file string) bool {
		return l.stamps[file] == l.stamps[o.path] && SameFile(file, o.path)
	}) {
		o.loadedBy = by
		l.objects, l.files = append(l.objects, o), append(l.files, o.path)
	}
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	first, err1 := os.Stat(a)
	second, err2 := os.Stat(b)
	return err1 == nil && err2 == nil && os.SameFile(first, second)
}

// try loads the library at path, if there is one that suits the program.
func (l *loader) try(path string, by *object) bool {
	if !l.watch(path) {
		return false
	}
	o := l.object(path)
	if o == nil || o.target != l.program.target {
		return false
	}
	l.add(o, by)
	return true
}

func (l *loader) require(name string, by *object) {
	if strings.Contains(name, "/") {
		_ = slices.ContainsFunc(l.expand(name, by), func(path string) bool { return l.try(path, by) })
	} else if !l.names[name] {
		l.names[name] = l.search(name, by)
	}
}

func (l *loader) search(name string, by *object) bool {
	in := func(folders []string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return l.tryFolder(folder, name, by) })
	}
	// An RPATH serves the libraries below its object too; a RUNPATH does not, and turns RPATHs off.
	for o := by; o != nil && by.runpath == ""; o = o.loadedBy {
		if in(l.folders(o.rpath, o)) {
			return true
		}
	}
	return in(l.folders(strings.ReplaceAll(l.libraryPath, ";", ":"), l.program)) ||
		in(l.folders(by.runpath, by)) || l.trySystemCache(name, by) || in(l.defaultFolders())
}

// tryFolder watches the folder for a library's arrival, which is one stat for all the names that it lacks.
func (l *loader) tryFolder(folder, name string, by *object) (found bool) {
	if !l.watch(folder) {
		return false
	}
	// Which of these builds for newer CPUs is loaded depends on the node, so all of them count.
	if builds := folder + "/glibc-hwcaps"; exists(builds) && l.watch(builds) {
		levels, _ := os.ReadDir(builds)
		for _, level := range levels {
			found = l.tryFolder(builds+"/"+level.Name(), name, by) || found
		}
	}
	return exists(folder+"/"+name) && l.try(folder+"/"+name, by) || found
}

// exists is true of a broken link too, whose target may yet appear.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (l *loader) folders(list string, owner *object) (folders []string) {
	if list == "" {
		return nil
	}
	for folder := range strings.SplitSeq(list, ":") {
		if folder == "" {
			folder = "."
		}
		folders = append(folders, l.expand(folder, owner)...)
	}
	return folders
}

// expand replaces the loader's variables in path. $LIB is built into the
// loader, so it gives one path for each usual value.
func (l *loader) expand(path string, owner *object) (paths []string) {
	if !strings.Contains(path, "$") {
		return []string{path}
	}
	origin, _ := filepath.Split(owner.path)
	for _, lib := range l.libFolders() {
		paths = append(paths, strings.NewReplacer(
			"$ORIGIN", origin+".", "${ORIGIN}", origin+".", "$LIB", lib, "${LIB}", lib,
			"$PLATFORM", l.platform(), "${PLATFORM}", l.platform()).Replace(path))
	}
	return slices.Compact(paths)
}

func (l *loader) platform() string {
	switch l.program.target.machine {
	case elf.EM_AARCH64:
		return "aarch64"
	case elf.EM_386:
		return "i386"
	}
	return "x86_64"
}

func (l *loader) libFolders() []string {
	return []string{"lib/" + l.platform() + "-linux-gnu", "lib64", "lib"}
}

func (l *loader) defaultFolders() (folders []string) {
	if strings.Contains(l.program.interpreter, "ld-musl") {
		if list := l.read("/etc/ld-musl-" + l.platform() + ".path"); list != nil {
			return strings.Fields(strings.ReplaceAll(string(list), ":", " "))
		}
		return []string{"/lib", "/usr/local/lib", "/usr/lib"}
	}
	// A loader outside the system's folders, as in Nix or EESSI, keeps its C library beside it.
	if beside := filepath.Dir(l.program.interpreter); !strings.HasPrefix(beside, "/lib") {
		folders = append(folders, beside)
	}
	for _, lib := range l.libFolders() {
		folders = append(folders, "/"+lib, "/usr/"+lib)
	}
	return folders
}

func (l *loader) trySystemCache(name string, by *object) (found bool) {
	if l.system == nil {
		l.system = parseSystemCache(l.read("/etc/ld.so.cache"))
	}
	for _, library := range l.system[name] {
		if l.try(library.path, by) {
			found = true
			if !library.forNewerCPU {
				break
			}
		}
	}
	return found
}
