package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/dev/testneed"
	"github.com/surtune/surtune/internal/study/knobtree"
)

// awkward is the value of a knob that no language takes as it is.
const awkward = `it's "50%\n" & ??/ é`

// treeProject has runs in which one method wins on large dense problems. Its names are keywords somewhere.
func treeProject(t *testing.T) *project {
	table := "lambda,kind,int,Int,fast,cost\n"
	for n := 10; n <= 100; n += 10 {
		for _, kind := range []string{"sparse", "dense"} {
			cost := 400
			if kind == "dense" && n > 50 {
				cost = 25
			}
			table += fmt.Sprintf("%d,%s,plain,0.5,false,100\n", n, kind)
			table += fmt.Sprintf("%d,%s,\"%s\",1e-9,true,%d\n", n, kind, strings.ReplaceAll(awkward, `"`, `""`), cost)
		}
	}

	p := newProject(t, files{"runs.csv": table, "my-app.yaml": `
inputs: {lambda: {int: [10, 100]}, kind: [sparse, dense]}
knobs:
  int: [plain, '` + strings.ReplaceAll(awkward, "'", "''") + `']
  Int: [0.5, 1e-9]
  fast: [false, true]
outputs: {cost: 'cost (\S+)'}
minimize: cost
`})
	p.surtune("export", "my-app.yaml", "-o", "knobs.h").exits(1).says("tune")
	p.ok("import", "my-app.yaml", "runs.csv")
	return p
}

func TestExportedTreeChoosesAsCallsDoInEachLanguage(t *testing.T) {
	t.Parallel()
	p := treeProject(t)
	want := "plain|0|0\nplain|0|0\n" + awkward + "|1|1\n"

	for _, language := range []struct{ file, program, debian, main, source, command string }{
		{"knobs.py", "python3", "python3", "main.py", `import knobs
for call in (90, "sparse"), (15, "dense"), (90, "dense"):
    k = knobs.choose(*call)
    print("%s|%d|%d" % (k["int"], k["Int"] == 1e-9, k["fast"]))
`, "python3 -X utf8 main.py"},
		{"knobs.h", "cc", "gcc", "main.c", `#include <stdio.h>
#include "knobs.h"
static void show(my_app_knobs k) { printf("%s|%d|%d\n", k.int_, k.Int__ == 1e-9, k.fast); }
int main(void) {
	show(my_app_choose(90, "sparse")), show(my_app_choose(15, "dense")), show(my_app_choose(90, "dense"));
}
`, "cc -std=c99 -Wall -Wextra -Werror -o c main.c && ./c"},
		{"knobs.f90", "gfortran", "gfortran", "main.f90", `use my_app_tuning
call show(my_app_choose(90, "sparse")); call show(my_app_choose(15, "dense")); call show(my_app_choose(90, "dense"))
contains
subroutine show(k)
type(my_app_knobs), intent(in) :: k
print '(a,"|",i0,"|",i0)', trim(k%int), merge(1, 0, k%int_ == 1d-9), merge(1, 0, k%fast)
end subroutine
end
`, "gfortran -std=f2008 -o f knobs.f90 main.f90 && ./f"},
	} {
		t.Run(language.file, func(t *testing.T) {
			testneed.Program(t, language.program, language.debian)
			f := decode[knobtree.Fidelity](p.ok("export", "my-app.yaml", "-o", language.file, "--json"))
			if f.Leaves != 3 || f.Agreement < 0.99 || f.MeanLoss > 0.01 {
				t.Errorf("%+v", f)
			}

			p.write(files{language.main: language.source})
			cmd := exec.CommandContext(t.Context(), "sh", "-c", language.command)
			cmd.Dir = p.dir
			if got, err := cmd.CombinedOutput(); err != nil || string(got) != want {
				t.Errorf("%v: it printed\n%s\nfrom\n%s", err, got, p.read(language.file))
			}
		})
	}

	p.write(files{"own.py": "print('mine')\n"})
	if r := p.surtune("export", "my-app.yaml", "-o", "own.py"); p.read("own.py") != "print('mine')\n" {
		t.Errorf("a file of the user's was replaced: %s", r)
	}
}

func TestTreeSpansTheValuesOfAnInputWithNoRange(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"app.yaml": "run: awk 'BEGIN {print 1 + ({{n}} - {{b}})^2}'\ninputs: {n: 1}\n" +
		"knobs: {b: [50, 10, 90]}\noutputs: {cost: '(.+)'}\nminimize: cost\n"})
	for _, n := range []string{"n=10", "n=90"} {
		p.tune("app.yaml", n, "--trials", "7", "--seed", "1")
	}
	p.ok("export", "app.yaml", "-o", "knobs.py")

	// The tree parts the tuned values where the policy does, which is not halfway.
	edge, _ := strconv.Atoi(regexp.MustCompile(`n <= (\d+)`).FindStringSubmatch(p.read("knobs.py"))[1])
	p.ok("explain", "app.yaml", fmt.Sprint("n=", edge-1)).prints("b=10\n", "(at n=10)")
	p.ok("explain", "app.yaml", fmt.Sprint("n=", edge+2)).prints("b=90\n", "(at n=90)")
}
