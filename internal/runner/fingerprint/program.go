package fingerprint

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surtune/surtune/internal/runner/process"
)

// maxInterpreters is how deep Linux lets one script be the interpreter of another.
const maxInterpreters = 5

// Program returns a digest of the program in the file at path, with the shared
// libraries that the loader would give it under env (nil means our own). For a
// script it covers the interpreter likewise. It executes nothing, so it cannot
// see what a program loads or starts once it runs.
func (r *Resolver) Program(path string, env []string) (string, error) {
	d, err := r.program(path, env, maxInterpreters)
	if err != nil {
		return "", err
	}
	return d.String(), nil
}

func (r *Resolver) program(path string, env []string, depth int) (digest, error) {
	info, err := os.Stat(path)
	if err != nil {
		return digest{}, err
	}
	if !info.Mode().IsRegular() {
		return digest{}, fmt.Errorf("%s is not a program's file", path)
	}
	interpreter, argument, isScript := process.Interpreter(path)
	if !isScript {
		return r.binary(path, env)
	}
	script, _, err := r.hasher.file(path)
	if err != nil || depth == 0 {
		return script, err
	}
	if filepath.Base(interpreter) == "env" {
		var name string
		name, env = envCommand(argument, env)
		interpreter = name
		if !strings.Contains(name, "/") {
			interpreter = r.LookPath(name, "", env)
		}
	}
	// Running the script reports a missing interpreter better than we can here.
	d, err := r.program(interpreter, env, depth-1)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return d, err
	}
	return sha256.Sum256(append(script[:], d[:]...)), nil
}

// Linked lists the file at path and the shared libraries that the loader would give it under env.
func Linked(path string, env []string) []string {
	if target, err := filepath.EvalSymlinks(absolute(path)); err == nil {
		path = target
	}
	return newLoader(env).load(path)
}

// envCommand returns the program that env starts, given argument from a #! line, and its environment.
func envCommand(argument string, env []string) (string, []string) {
	if env == nil {
		env = os.Environ()
	}
	words := strings.Fields(strings.TrimPrefix(argument, "-S"))
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-u" || word == "-C":
			i++
		case strings.HasPrefix(word, "-"):
		case strings.Contains(word, "="):
			env = append(slices.Clip(env), os.Expand(word, func(name string) string {
				value, _ := process.Getenv(env, name)
				return value
			}))
		default:
			return word, env
		}
	}
	return "", env
}

// binary hashes a program with its libraries. The cache holds the paths that
// the last search for them looked at, and the digest for each state of those
// paths. The folders of LD_LIBRARY_PATH are not among them: their state is part
// of the digest's key, and is taken once for all programs.
func (r *Resolver) binary(path string, env []string) (digest, error) {
	// $ORIGIN is the folder of the program's real file.
	path, err := filepath.EvalSymlinks(absolute(path))
	if err != nil {
		return digest{}, err
	}
	l := newLoader(env)
	question := "libraries " + path + "\x00" + l.settings()
	libraryPath := r.searchPath(l.libraryPath)
	base := slices.Clip(append([]byte(question), libraryPath.state[:]...))
	if paths := r.hasher.cache.get(keyOf([]byte(question))); paths != nil {
		state := base
		for watched := range strings.SplitSeq(string(paths), "\x00") {
			state = r.stampOf(watched).appendTo(append(state, watched...))
		}
		if value := r.hasher.cache.get(keyOf(state)); len(value) == sha256.Size {
			return digest(value), nil
		}
	}

	now := r.hasher.now()
	files := l.load(path)
	if l.err != nil {
		return digest{}, l.err
	}
	sum := sha256.New()
	for _, file := range files {
		d, _, err := r.hasher.file(file)
		if errors.Is(err, fs.ErrPermission) {
			// Licensed programs are often executable but not readable.
			s := stampOf(file)
			d = sha256.Sum256(fmt.Append(nil, "unreadable", s.size, s.modified))
		} else if err != nil {
			return d, err
		}
		sum.Write(d[:])
	}
	d := digest(sum.Sum(nil))

	state := base
	var paths []string
	for _, watched := range l.watched {
		s := l.stamps[watched]
		if !s.settled(now) || stampOf(watched) != s {
			return d, nil
		}
		if !libraryPath.covers(watched) {
			paths, state = append(paths, watched), s.appendTo(append(state, watched...))
		} else if r.stampOf(watched) != s {
			return d, nil
		}
	}
	r.hasher.cache.put(keyOf([]byte(question)), []byte(strings.Join(paths, "\x00")))
	r.hasher.cache.put(keyOf(state), d[:])
	return d, nil
}
