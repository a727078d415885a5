//go:build amd64 || arm64

package trace

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/surtune/surtune/internal/dev/testneed"
	"github.com/surtune/surtune/internal/runner/process"
)

// roles runs a script in dir, and gives the role of each file there that it used.
func roles(t *testing.T, dir, script string) map[string]Role {
	t.Helper()
	var tracer Tracer
	result, err := process.Run(t.Context(), process.Command{
		Args: []string{"sh", "-ec", script}, Dir: dir, Stderr: os.Stderr, Prepare: tracer.Attach,
	})
	report := tracer.Report()
	if !report.Attached {
		t.Skip(report.Blind)
	}
	if err != nil || result.ExitCode != 0 {
		t.Fatalf("exit code %d, %v", result.ExitCode, err)
	}

	found := map[string]Role{}
	for _, f := range report.Files {
		if name, err := filepath.Rel(dir, f.Path); err == nil {
			found[name] = f.Role()
		}
	}
	return found
}

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestInputsAreToldFromWhatTheRunWrites(t *testing.T) {
	// With one processor, a call that waited for us before the program had started would hang.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))

	dir := folderWith(t, map[string]string{"data": "1", "both": "1", "log": "1", "state": "1", "renamed": "1"})
	got := roles(t, dir, `mkdir sub; (cd sub; sh -c 'cat ../data' & wait); cat <>both; cat log; echo >>log
		echo 22 1<>state; cat renamed; echo >new; cat new; mv new renamed; cat optional 2>&- || true`)
	for name, want := range map[string]Role{
		"data": Input, "both": Input, "log": Own, "state": Own, "renamed": Own, "new": Own, "optional": Absent,
	} {
		if got[name] != want {
			t.Errorf("%s has the role %d, want %d", name, got[name], want)
		}
	}
}

func TestStaticAndSanitizedProgramsAreSeenAndUnharmed(t *testing.T) {
	cc := testneed.Program(t, "cc", "gcc")
	dir := folderWith(t, map[string]string{"a": "", "b": "", "read.c": `#include <fcntl.h>
		int main(int argc, char **argv) { return openat(open(".", O_RDONLY), argv[1], O_RDONLY) < 0; }`})
	for name, flag := range map[string]string{"static": "-static", "sanitized": "-fsanitize=leak"} {
		if out, err := exec.Command(cc, flag, "-o", filepath.Join(dir, name), dir+"/read.c").CombinedOutput(); err != nil {
			t.Skipf("cc %s: %s", flag, out)
		}
	}

	got := roles(t, dir, "./static a; ./sanitized b")
	for _, name := range []string{"a", "b", "static"} {
		if got[name] != Input {
			t.Errorf("%s has the role %d, want an input", name, got[name])
		}
	}
}

func TestCompiledPythonModuleStandsForItsSource(t *testing.T) {
	dir := folderWith(t, map[string]string{"model.py": ""})
	if got := roles(t, dir, "cat __pycache__/model.cpython-312.pyc 2>&- || true"); got["model.py"] != Input {
		t.Errorf("got %v", got)
	}
}
