package release

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/surtune/surtune/"
	root   = "../../../"
)

// listed is a package as `go list` describes it.
type listed struct {
	ImportPath, Name, Export   string
	Imports, TestImports, Deps []string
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

// layers lists the areas, lowest first, as docs/design/packages.md does. The
// folders of a layer may import one another, and those of the layers before it.
var layers = [][]string{
	{"internal/models"},
	{"models", "tuner", "surrogate", "scheduler", "gpu", "internal/gpu"},
	{"internal/format"},
	{"internal/store", "internal/planning"},
	{"internal/spec"},
	{"internal/runner"},
	{"internal/engine"},
	{"internal/cluster"},
	{"internal/study"},
	{"wrap"},
	{"internal/ui"},
	{"internal/dev", "cmd", "examples"},
}

// layerOf gives the index in layers of a package's folder, or -1.
func layerOf(folder string) int {
	if folder == "examples" { // only the files that `init --example` writes
		return 0
	}
	return slices.IndexFunc(layers, func(areas []string) bool {
		return slices.ContainsFunc(areas, func(area string) bool { return within(folder, area) })
	})
}

func TestImportsRunOneWay(t *testing.T) {
	for _, p := range list(t, "./...") {
		layer := layerOf(p.folder())
		if layer < 0 {
			t.Errorf("%s lies in no area; move it into one", p.folder())
		}
		for _, imported := range p.Imports {
			if folder, ours := strings.CutPrefix(imported, module); ours && layerOf(folder) > layer {
				t.Errorf("%s imports %s, which lies in a higher area", p.folder(), folder)
			}
		}
	}
}

func TestExamplesImportNoInternalPackage(t *testing.T) {
	for _, p := range list(t, "./examples/...") {
		for _, imported := range slices.Concat(p.Imports, p.TestImports) {
			if within(imported, module+"internal") {
				t.Errorf("%s imports %s, which its readers cannot", p.folder(), imported)
			}
		}
	}
}

func TestDecisionsAndModelsTouchNoFileSocketOrProcess(t *testing.T) {
	for _, p := range list(t, "-deps", "./tuner/...", "./surrogate/...", "./scheduler/...", "./models/...") {
		for _, imported := range p.Imports {
			impure := slices.ContainsFunc([]string{
				"os", "net", "syscall", "io/ioutil", "golang.org/x/sys/unix",
			}, func(s string) bool {
				return within(imported, s)
			})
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
