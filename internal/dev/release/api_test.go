package release

import (
	"flag"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var record = flag.Bool("record", false, "add what is newly exported to api.txt")

// publicPackages gives the packages that another module can import.
func publicPackages(t *testing.T) []*types.Package {
	var paths []string
	for _, p := range list(t, "./...") {
		// Package gpu/nvml exists only with cgo, and is there for surtune-gpu alone.
		if p.Name != "main" && p.folder() != "gpu/nvml" && !slices.Contains(strings.Split(p.ImportPath, "/"), "internal") {
			paths = append(paths, p.ImportPath)
		}
	}
	compiled := map[string]string{}
	for _, p := range list(t, append([]string{"-export", "-deps"}, paths...)...) {
		compiled[p.ImportPath] = p.Export
	}
	from := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(compiled[path])
	})
	var packages []*types.Package
	for _, path := range paths {
		p, err := from.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, p)
	}
	return packages
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return line == "" || slices.Contains(others, line)
	})
}

func TestExportedAPIKeepsItsPromises(t *testing.T) {
	promised, now := without(strings.Split(read(t, "api.txt"), "\n"), nil), describe(publicPackages(t)...)
	if broken := without(promised, now); len(broken) > 0 {
		t.Errorf("this breaks users' code; api.txt promises:\n%s", strings.Join(broken, "\n"))
	}
	switch added := without(now, promised); {
	case *record && !t.Failed():
		if err := os.WriteFile(root+"api.txt", []byte(strings.Join(now, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	case len(added) > 0:
		t.Errorf("newly exported; if it is to last for ever, run `make api`:\n%s", strings.Join(added, "\n"))
	}
}

func TestOnlyBreakingChangesTakeALineAway(t *testing.T) {
	const source = `package p
const (A = iota; B)
type S struct { X int; Y hidden }
type hidden struct { Z string }
func (S) M(n int) {}
type I interface { M(int) }
func F[T any](a T, rest ...int) error { return nil }`
	lines := func(source string) []string {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "p.go", source, 0)
		if err != nil {
			t.Fatal(err)
		}
		p, err := new(types.Config).Check(module+"p", files, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return describe(p)
	}
	for _, c := range []struct {
		from, to string
		breaks   bool
	}{
		{"X int", "X int; W bool", false}, {"(n int)", "(count int)", false}, {"; B", "; B; C", false},
		{"func (S) M(n int) {}", "type N = int; func (S) M(n N) {}", false},
		{"; B", "; C; B", true}, {"X int", "X int64", true}, {"X int", "x int", true}, {"X int", "X int; w []int", true},
		{"Z string", "Z int", true}, {"(S) M", "(*S) M", true}, {"M(int) }", "M(int); N() }", true},
		{"...int", "[]int", true}, {"T any", "T comparable", true}, {"func F", "func G", true},
	} {
		if lost := without(lines(source), lines(strings.Replace(source, c.from, c.to, 1))); len(lost) > 0 != c.breaks {
			t.Errorf("changing %q to %q takes away %q", c.from, c.to, lost)
		}
	}
}

func TestASeparateModuleCanImportWrap(t *testing.T) {
	dir := t.TempDir()
	checkout, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"go.mod": "module example.org/user\n\ngo 1.26.0\n\nrequire github.com/surtune/surtune v0.0.0\n\n" +
			"replace github.com/surtune/surtune => \"" + checkout + "\"\n",
		"go.sum":  read(t, "go.sum"),
		"main.go": read(t, "internal/dev/release/testdata/user/main.go"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	goCommand(t, dir, "list", "-mod=mod", "-deps", ".")

	// Its imports resolve. In a workspace, it is built from the packages that are compiled already.
	goCommand(t, dir, "work", "init", ".", checkout)
	t.Setenv("SURTUNE_DIR", filepath.Join(dir, "state"))
	t.Setenv("SURTUNE_SERVER", "")
	if got := string(goCommand(t, dir, "run", "-trimpath", ".")); got != "9\n" {
		t.Errorf("the program printed %q", got)
	}
	if stored, _ := filepath.Glob(filepath.Join(dir, "state/journal/square/*")); len(stored) == 0 {
		t.Error("the call was not recorded")
	}
}
