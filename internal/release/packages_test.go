package release

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/surtune/surtune/"
	root   = "../../"
)

// listed is a package as `go list` describes it.
type listed struct {
	ImportPath, Name, Export string
	Imports, Deps            []string
}

func (p listed) folder() string { return strings.TrimPrefix(p.ImportPath, module) }

func goCommand(t *testing.T, dir string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %v: %v\n%s", args, err, &stderr)
	}
	return out
}

func list(t *testing.T, args ...string) []listed {
	t.Helper()
	// `go test` repeats its last verdict unless a file that the test itself opened has changed.
	_ = filepath.WalkDir(root, func(path string, e os.DirEntry, err error) error {
		if err == nil && e.IsDir() && path != root && strings.HasPrefix(e.Name(), ".") {
			return filepath.SkipDir
		}
		return nil
	})
	var packages []listed
	d := json.NewDecoder(bytes.NewReader(goCommand(t, root, append([]string{"list", "-trimpath", "-json"}, args...)...)))
	for d.More() {
		var p listed
		if err := d.Decode(&p); err != nil {
			t.Fatal(err)
		}
		packages = append(packages, p)
	}
	return packages
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(root + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

// rows gives the row of each folder in the table of docs/packages.md, from the top.
func rows(t *testing.T) map[string]int {
	rows := map[string]int{}
	for i, line := range strings.Split(read(t, "docs/packages.md"), "\n") {
		if cells := strings.Split(line, "|"); len(cells) > 3 {
			for _, name := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(cells[2], -1) {
				folder := name[1]
				if _, err := os.Stat(root + folder); err != nil {
					folder = "internal/" + folder
				}
				if _, err := os.Stat(root + folder); err != nil {
					t.Errorf("docs/packages.md names %s, which does not exist", name[1])
				}
				rows[folder] = i
			}
		}
	}
	return rows
}

func TestImportsRunDownTheTable(t *testing.T) {
	rows := rows(t)
	rowOf := func(path string) int {
		for folder := strings.TrimPrefix(path, module); folder != "."; folder = filepath.Dir(folder) {
			if row, ok := rows[folder]; ok {
				return row
			}
		}
		return 0
	}
	for _, p := range list(t, "./...") {
		if rowOf(p.ImportPath) == 0 {
			t.Errorf("give %s a row in docs/packages.md", p.folder())
		}
		for _, imported := range p.Imports {
			if row := rowOf(imported); strings.HasPrefix(imported, module) && row != 0 && row < rowOf(p.ImportPath) {
				t.Errorf("%s imports %s, which stands above it in docs/packages.md", p.folder(), imported)
			}
		}
	}
}

func TestDecisionsAndModelsTouchNoFileSocketOrProcess(t *testing.T) {
	for _, p := range list(t, "-deps", "./tuner/...", "./surrogate/...", "./scheduler/...", "./models/...") {
		for _, imported := range p.Imports {
			impure := slices.ContainsFunc([]string{"os", "net", "syscall", "io/ioutil", "golang.org/x/sys/unix"}, func(s string) bool { return within(imported, s) })
			if impure && strings.HasPrefix(p.ImportPath, module) {
				t.Errorf("%s imports %s", p.folder(), imported)
			}
		}
	}
}

func TestHeavyLibrariesStayWhereTheyBelong(t *testing.T) {
	const server = "github.com/nats-io/nats-server"
	for _, p := range list(t, "./wrap", "./cmd/surtune") {
		barred := []string{"gorgonia.org/cu", "github.com/NVIDIA", "github.com/chromedp", "testing"}
		if p.folder() == "wrap" {
			barred = append(barred, server, "gorgonia.org")
		}
		for _, dependency := range p.Deps {
			if slices.ContainsFunc(barred, func(s string) bool { return within(dependency, s) }) {
				t.Errorf("%s links %s", p.folder(), dependency)
			}
		}
	}
}
