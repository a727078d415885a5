package dashboard

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/surtune/surtune/internal/dev/browser"
	"github.com/surtune/surtune/internal/dev/testneed"
)

// markup is text that must be shown as it is.
const markup = `</script><b id="bold">no</b>`

// waveFiles is a simulator with a field, a slow default, two objectives, and settings that fail.
var waveFiles = map[string]string{
	"wave.sh": `#!/bin/sh
[ "$4" = fast ] && [ "$3" -lt 6 ] && { echo '` + markup + `' "at step $3" >&2; exit 3; }
exec awk -v k="$1" -v d="$2" -v n="$3" -v m="$4" 'BEGIN {
  for (i = 0; i < 12; i++) print exp(-d * i / 11) + k * i / 50 > "profile.dat"
  print "amplitude", 1 + k * exp(-d); print "error", (m == "fast" ? 3 : 1) / n; print "work", n * (m == "fast" ? 1 : 4)
}'
`,
	"wave.yaml": `run: ./wave.sh {{k}} {{damping}} {{n}} {{method}}
inputs:
  k: {range: [3, 9], default: 6}
  damping: {range: [0.5, 2], log: true, default: 1}
knobs:
  n: {int: [1, 16], default: 16}
  method: [careful, fast]
outputs:
  amplitude: {match: 'amplitude (\S+)', tolerance: 5%}
  profile: {file: profile.dat, column: 1, tolerance: 0.1}
  error: 'error (\S+)'
  work: 'work (\S+)'
where: [k * damping < 16]
require: [error <= 0.4]
minimize: [work, error]
`,
	"line.yaml": `run: awk "BEGIN { print {{slope}} * {{x}} + {{offset}} }"
inputs:
  slope: {range: [0, 4]}
  offset: {range: [0, 4]}
  x: {range: [0, 2]}
outputs:
  y: '^(\S+)$'
`,
	"measured.csv": "x,y,y_sd\n0,1,0.1\n1,3,0.1\n2,5,0.1\n",
	"scan.yaml": "nodes:\n  scan:\n    app: wave.yaml\n    exact: true\n    for: {step: 4..5}\n" +
		"    inputs: {k: '{{step}}'}\n",
}

// project is a user's folder, and the built command.
type project struct{ dir, program string }

func newProject(t *testing.T) project {
	p := project{t.TempDir(), filepath.Join(t.TempDir(), "surtune")}
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", p.program,
		"../../../cmd/surtune").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for name, text := range waveFiles {
		mode := os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		must(t, os.WriteFile(filepath.Join(p.dir, name), []byte(text), mode))
	}
	return p
}

func (p project) command(line string) *exec.Cmd {
	cmd := exec.Command(p.program, strings.Fields(line)...)
	cmd.Dir = p.dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(e string) bool { return strings.HasPrefix(e, "SURTUNE_") })
	return cmd
}

// run runs a command line that must end with that code, and gives all that it printed.
func (p project) run(t *testing.T, code int, format string, args ...any) string {
	t.Helper()
	cmd := p.command(fmt.Sprintf(format, args...))
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%v: want exit code %d, got %v\n%s", cmd.Args[1:], code, cmd.ProcessState, out)
	}
	return string(out)
}

// dashboard starts the command, and gives the link that it prints.
func (p project) dashboard(t *testing.T) string {
	cmd := p.command("dashboard --listen 0")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		must(t, cmd.Process.Signal(syscall.SIGTERM))
		_ = cmd.Wait() // it dies of the signal
	})
	link, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	return strings.TrimSpace(link)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openBrowser(t *testing.T) *browser.Tab {
	path, found := browser.Find()
	if !found {
		testneed.Missing(t, "chromium", "chromium")
	}
	tab, err := browser.Open(path)
	must(t, err)
	t.Cleanup(tab.Close)
	return tab
}

// visitor is a person at the browser.
type visitor struct {
	t   *testing.T
	tab *browser.Tab
}

// visit opens a link. When the test ends, the console must be empty, and no
// request may have gone anywhere but to the link's own server or file.
func visit(t *testing.T, tab *browser.Tab, link string) visitor {
	own, _, _ := strings.Cut(link, "?")
	t.Cleanup(func() {
		must(t, tab.Do(chromedp.Navigate("about:blank")))
		requests, console := tab.Record()
		if !slices.Contains(requests, link) {
			t.Errorf("the request for %s was not seen among %q", link, requests)
		}
		for _, url := range requests {
			if !strings.HasPrefix(url, own) && !strings.HasPrefix(url, "data:") && !strings.HasPrefix(url, "blob:") {
				t.Errorf("a request went to %s", url)
			}
		}
		if len(console) > 0 {
			t.Errorf("the console holds %q", console)
		}
	})
	must(t, tab.Load(link))
	v := visitor{t, tab}
	v.await("%s", browser.Drawn("overview"))
	return v
}

func (v visitor) await(format string, args ...any) {
	v.t.Helper()
	must(v.t, v.tab.Await(fmt.Sprintf(format, args...)))
}

func (v visitor) value(format string, args ...any) string {
	v.t.Helper()
	text, err := browser.Eval[string](v.tab, "(async () => String(await ("+fmt.Sprintf(format, args...)+")))()")
	must(v.t, err)
	return text
}

// sees waits until an element holds each of the texts. Those of a chart are its labels.
func (v visitor) sees(selector string, texts ...string) {
	v.t.Helper()
	for _, text := range texts {
		v.await("document.querySelector(%q)?.textContent.includes(%q)", selector, text)
	}
}

func (v visitor) seesChart(label string, texts ...string) {
	v.t.Helper()
	v.sees(fmt.Sprintf(".chart > [aria-label=%q]", label), texts...)
}

// presses types keys into an element.
func (v visitor) presses(selector, keys string) {
	v.t.Helper()
	v.await("document.querySelector(%q) && (document.querySelector(%[1]q).focus(), true)", selector)
	must(v.t, v.tab.Do(chromedp.KeyEvent(keys)))
}

// clicksFirstPoint points at a chart's leftmost valid run, reads its tip, and clicks it.
func (v visitor) clicksFirstPoint(label string) {
	v.t.Helper()
	at, err := browser.Eval[[2]float64](v.tab, fmt.Sprintf(`(() => {
		const plot = document.querySelector('.chart > [aria-label=%q]');
		plot.scrollIntoView({block: 'center'});
		const belowLegend = [...plot.querySelectorAll('path[fill="#0072b2"]')].map((p) => p.getBoundingClientRect())
			.filter((r) => r.y > plot.getBoundingClientRect().y + 24);
		const [r] = belowLegend.sort((a, b) => a.x - b.x);
		return [r.x + r.width / 2, r.y + r.height / 2];
	})()`, label))
	must(v.t, err)
	must(v.t, v.tab.Do(chromedp.MouseEvent("mouseMoved", at[0], at[1])))
	v.seesChart(label, "Run 1: ok")
	must(v.t, v.tab.Do(chromedp.MouseClickXY(at[0], at[1])))
}

// pointsAt rests the pointer on the middle of a chart.
func (v visitor) pointsAt(label string) {
	v.t.Helper()
	at, err := browser.Eval[[2]float64](v.tab, fmt.Sprintf(`(() => {
		const r = document.querySelector('.chart > [aria-label=%q]').getBoundingClientRect();
		return [r.x + r.width / 2, r.y + r.height / 2];
	})()`, label))
	must(v.t, err)
	must(v.t, v.tab.Do(chromedp.MouseEvent("mouseMoved", at[0], at[1])))
}

func (v visitor) opens(page string) {
	v.t.Helper()
	v.presses("#nav-"+page, "\r")
	v.await("%s", browser.Drawn(page))
}

// column waits until a column of the table of runs, joined by spaces, matches a JavaScript pattern.
func (v visitor) column(key, pattern string) {
	v.t.Helper()
	v.await(
		`%s.test([...document.querySelectorAll('.runs tbody tr')]`+
			`.map((row) => row.cells[document.getElementById(%q).parentNode.cellIndex].textContent).join(' '))`, pattern,
		"sort-"+key)
}
