package dashboard

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/dashboard/view"
)

// site is a dashboard over a state folder with one app, whose runs the test writes.
type site struct {
	t     *testing.T
	app   engine.App
	pages *Dashboard
}

func newSite(t *testing.T) site {
	s, err := spec.Parse("app.yaml", t.TempDir(),
		[]byte("run: sim {{x}} {{label}}\ninputs:\n  x: {range: [0, 9]}\n  label: {default: a}\noutputs:\n"+
			"  y: {match: '(.+)', tolerance: 1%}\n"))
	must(t, err)
	root := statedir.Root(t.TempDir())
	app := engine.App{Spec: s, State: statedir.App{Root: root, Name: s.Name}, Fingerprint: "f"}
	must(t, catalog.Save(app))
	return site{t, app, New(Options{Root: root, Token: "t"})}
}

func (s site) run(second int) record.Run {
	run := s.app.NewRun(record.Call, record.Values{"x": record.Number(float64(second % 10)), "label": record.Text("a")})
	run.Started, run.Status, run.Seconds, run.Outputs["y"] = time.Unix(1e9+int64(second),
		0), record.OK, new(1.0), record.Quantity{1}
	return run
}

func (s site) store(runs ...record.Run) string {
	name, err := s.app.State.Journal().Append(runs...)
	must(s.t, err)
	return filepath.Join(s.app.State.Journal().Dir, name)
}

func (s site) ask(method, url, token string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, url, nil), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer "+token)
	s.pages.ServeHTTP(w, r)
	return w
}

// awaits polls a path, as the pages do, until its body holds a text.
func (s site) awaits(path, text string) string {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		body := s.ask("GET", "http://localhost"+path, "t").Body.String()
		if strings.Contains(body, text) {
			return body
		} else if time.Now().After(deadline) {
			s.t.Fatalf("%s lacks %s: %s", path, text, body)
		}
	}
}

func TestEveryRouteIsGuardedAndOnlyReads(t *testing.T) {
	s := newSite(t)
	run := s.run(1)
	s.store(run)
	before, _ := os.ReadDir(string(s.app.State.Root))
	for _, route := range strings.Fields("/ /ui/assets/pages.js /ui/apps /ui/overview /ui/cluster /ui/tuning " +
		"/ui/standing /ui/surrogate /ui/calibration /ui/uncertainty /ui/starts /ui/suspects /ui/whatif /ui/runs " +
		"/ui/run /ui/runs.csv") {
		path := route + "?app=app&id=" + string(run.ID)
		got := []int{
			s.ask("GET", "http://localhost"+path, "t").Code, s.ask("GET", "http://localhost"+path, "wrong").Code,
			s.ask("GET", "http://other.test"+path, "t").Code, s.ask("POST", "http://localhost"+path, "t").Code,
		}
		if want := []int{200, 401, 403, 405}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", route, got, want)
		}
	}
	if rules := s.ask("GET", "http://localhost/", "t").Header().Get("Content-Security-Policy"); !strings.Contains(rules,
		"default-src 'none'") || strings.Contains(rules, "unsafe") {
		t.Errorf("the policy is %q", rules)
	}
	if written, _ := os.ReadDir(string(s.app.State.Root)); len(written) != len(before) {
		t.Errorf("the state folder held %v, and now holds %v", before, written)
	}
}

func TestBadRequestsAreRefusedWithAReason(t *testing.T) {
	s := newSite(t)
	s.store(s.run(1))
	for path, want := range map[string]int{
		"/ui/runs?app=../journal/app": http.StatusNotFound, "/ui/run?app=app&id=none": http.StatusNotFound,
		"/ui/tuning?app=app&build=none":      http.StatusNotFound,
		"/ui/runs?app=app&page=-9&sort=none": http.StatusOK, "/ui/runs?app=app&page=99999999999999999999": http.StatusOK,
	} {
		if w := s.ask("GET", "http://localhost"+path, "t"); w.Code != want || w.Body.Len() == 0 {
			t.Errorf("%s: got %d %s, want %d", path, w.Code, w.Body, want)
		}
	}
}

func TestPagesFollowTheJournalThroughCompactionDamageAndDeletion(t *testing.T) {
	s := newSite(t)
	for i := range 40 {
		s.store(s.run(100 + i))
	}
	s.awaits("/ui/runs?app=app", `"total":40,`)
	j := s.app.State.Journal()
	names, err := j.List()
	must(t, err)
	merged, err := j.Compact(j.PlanMerge(names))
	if err != nil || len(merged.Parts) == 0 {
		t.Fatal(merged, err)
	}
	late := s.run(0)
	file := s.store(late)
	s.awaits("/ui/runs?app=app&order=up", `"rows":[{"cells":["`+string(late.ID))
	s.awaits("/ui/overview", `"ok":41`)

	must(t, os.WriteFile(filepath.Join(j.Dir, "torn.jsonl"), []byte("{\n"), 0o644))
	s.awaits("/ui/overview", "torn.jsonl:1")
	must(t, os.Remove(file))
	s.awaits("/ui/runs?app=app", `"total":40,`)
	must(t, os.Remove(s.app.State.Entry()))
	s.awaits("/ui/overview", "its spec is not in this state folder")
	s.awaits("/ui/runs?app=app", `"key":"input.x"`)
}

// storeLongHistory stores more answers than the pages hold, and then a check that speaks against them all.
func (s site) storeLongHistory() (middle record.Run, total int) {
	runs := make([]record.Run, 2101)
	for i := range runs {
		runs[i] = s.run(i)
		runs[i].Source, runs[i].Seconds = record.FromSurrogate, new(0.001)
	}
	runs[1050].Inputs["label"], runs[1050].Outputs["y"] = record.Text("middle"), record.Quantity{7}
	runs[2100] = s.run(2100)
	runs[2100].Forecast = missedAudit()
	s.store(runs...)
	return runs[1050], len(runs)
}

func TestARunThatIsNotHeldIsStillCountedFoundSortedAndChecked(t *testing.T) {
	s := newSite(t)
	middle, total := s.storeLongHistory()
	first := `"rows":[{"cells":["` + string(middle.ID)

	s.awaits("/ui/surrogate?app=app", `"abridged":true`)
	s.awaits("/ui/overview", fmt.Sprintf(`"answered":%d,`, total-1))
	s.awaits("/ui/runs?app=app&page=21", first)
	s.awaits("/ui/runs?app=app&q=label=middle", first)
	s.awaits("/ui/runs?app=app&sort=output.y", first)
	s.awaits("/ui/run?app=app&id="+string(middle.ID), "label=middle")
	s.awaits("/ui/suspects?app=app", fmt.Sprintf(`"total":%d,`, total-1))
	if csv := s.awaits("/ui/runs.csv?app=app", ",middle,7,"); strings.Count(csv, "\n") != total+1 {
		t.Errorf("the CSV has %d lines", strings.Count(csv, "\n"))
	}
}

func TestAServersAppsGoByTheirPlainNamesUnlessTwoShareOne(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"one-0123abcd", "two-0123abcd", "two-4567abcd@server"} {
		s.app.State.Name = name
		s.store(s.run(1))
	}
	s.awaits("/ui/apps", `["one","two-0123abcd","two-4567abcd@server"]`)
	s.awaits("/ui/overview", `"name":"one"`)
	s.awaits("/ui/cluster", `"app":"one"`)
	s.awaits("/ui/runs?app=one", `"total":1,`)
}

func TestNoCellOfTheCSVIsAFormula(t *testing.T) {
	s := newSite(t)
	run := s.run(1)
	run.Inputs["label"], run.Reason, run.Outputs["y"] = record.Text("=1+1"), "@SUM(A1)", record.Quantity{-1.5}
	s.store(run)
	page, err := Report(s.app, time.Now())
	must(t, err)
	for _, text := range []string{s.awaits("/ui/runs.csv?app=app", "id,"), string(page)} {
		if !strings.Contains(text, ",'=1+1,-1.5,'@SUM(A1)") {
			t.Errorf("the cells are not guarded in %.400s", text)
		}
	}
}

func TestALogIsReadOnlyFromTheAppsOwnFolder(t *testing.T) {
	s := newSite(t)
	run := s.run(1)
	run.Status, run.Log = record.Failed, filepath.Join(t.TempDir(), "a.log")
	must(t, os.WriteFile(run.Log, []byte("private"), 0o644))
	must(t, os.MkdirAll(s.app.State.Logs(), 0o755))
	inside := filepath.Join(s.app.State.Logs(), string(run.ID)+".log")
	must(t, os.Symlink(run.Log, inside))
	if log := logOf(s.app.State, run, 99); log != "" {
		t.Errorf("read %q", log)
	}
	must(t, os.Remove(inside))
	must(t, os.WriteFile(inside, []byte("start and end"), 0o644))
	if log := logOf(s.app.State, run, 3); log != "…end" {
		t.Errorf("read %q", log)
	}
	must(t, os.WriteFile(inside, []byte("\x1b[1;31mdiverged\x1b[0m"), 0o644))
	if log := logOf(s.app.State, run, 99); log != "diverged" {
		t.Errorf("read %q", log)
	}
}

func TestAReportKeepsTheNewestRunsThatFit(t *testing.T) {
	s := newSite(t)
	runs := make([]record.Run, 120)
	for i := range runs {
		runs[i] = s.run(i)
		runs[i].Command = []string{strings.Repeat("<", 20_000)}
	}
	s.store(runs...)
	page, err := Report(s.app, time.Now())
	must(t, err)
	_, rest, _ := strings.Cut(string(page), `id="contents">`)
	var c struct{ Archive view.Archive }
	must(t, json.NewDecoder(strings.NewReader(rest)).Decode(&c))
	held := c.Archive.Runs
	if len(page) > 10e6 || len(held) == 0 || c.Archive.Table.Total != len(runs) ||
		!strings.HasPrefix(string(held[0]), fmt.Sprintf(`{"cells":[%q`, runs[len(runs)-1].ID)) {
		t.Errorf("%d bytes hold %d of %d runs", len(page), len(held), c.Archive.Table.Total)
	}
	if !IsReport(page) || !strings.Contains(string(page), "Apache License") {
		t.Error("the report lacks its mark or the chart library's licence")
	}
}

func TestASlowRenewalDoesNotHoldUpRequests(t *testing.T) {
	var c cached[int]
	c.get(func(*int) *int { return new(1) })
	release := make(chan struct{})
	slow := func(*int) *int { <-release; return new(2) }
	if got := *c.get(slow); got != 1 {
		t.Fatalf("got %d", got)
	}
	close(release)
	for *c.get(slow) != 2 {
		time.Sleep(time.Millisecond)
	}
}

func TestTheFirstRequestAfterAPauseWaitsForTheRenewal(t *testing.T) {
	long := time.Now().Add(-time.Hour)
	c := cached[int]{value: new(1), took: time.Second, ended: long, checked: long}
	if got := *c.get(func(*int) *int { return new(2) }); got != 2 {
		t.Errorf("got the value from before the pause, %d", got)
	}
}
