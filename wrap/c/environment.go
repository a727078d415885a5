package main

/*
#include <stdlib.h>
#include "host.h"
*/
import "C"

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"unsafe"
)

var adopting sync.Mutex

// adoptEnvironment gives the host's environment, and makes it Go's, which is a copy from the time of loading.
func adoptEnvironment() (env []string) {
	adopting.Lock()
	defer adopting.Unlock()
	for p := C.host_environment(); p != nil &&
		*p != nil; p = (**C.char)(unsafe.Add(unsafe.Pointer(p), unsafe.Sizeof(*p))) {
		env = append(env, C.GoString(*p))
	}

	present := map[string]bool{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if old, set := os.LookupEnv(name); !present[name] && (!set || old != value) {
			_ = os.Setenv(name, value) // it fails only for a name that nothing reads
		}
		present[name] = true
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); !present[name] {
			_ = os.Unsetenv(name)
		}
	}
	return env
}

// findCommand gives the surtune that was named, else the one installed with the library, else the one on PATH.
func findCommand(named string) string {
	if named != "" {
		return named
	}

	beside, _ := filepath.Abs(filepath.Join(filepath.Dir(C.GoString(C.host_library_path())), "..", "bin", "surtune"))
	if _, err := exec.LookPath(beside); err == nil {
		return beside
	}
	return "surtune"
}

// spawn is foreign.Command.Spawn.
func spawn(argv, env []string, stdout, stderr *os.File) (int, error) {
	words, variables := cStrings(argv), cStrings(env)
	defer free(words)
	defer free(variables)

	pid := C.host_spawn(&words[0], &variables[0], C.int(stdout.Fd()), C.int(stderr.Fd()))
	if pid < 0 {
		return 0, syscall.Errno(-pid)
	}
	return int(pid), nil
}

// cStrings gives an array that ends in NULL.
func cStrings(texts []string) (array []*C.char) {
	for _, text := range texts {
		array = append(array, C.CString(text))
	}
	return append(array, nil)
}

func free(array []*C.char) {
	for _, text := range array {
		C.free(unsafe.Pointer(text))
	}
}
