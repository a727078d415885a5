package dashboard

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/scheduler"
)

// The steps share one browser and one history of real runs, which are dear to make.
func TestPagesInABrowser(t *testing.T) {
	tab := openBrowser(t)
	p := newProject(t)
	link := p.dashboard(t)

	t.Run("empty pages name the next command", func(t *testing.T) {
		v := visit(t, tab, link)
		v.sees("main", "surtune init")
		p.run(t, 3, "run wave.yaml n=2 method=fast")
		v.sees("main", "1 failed", "surtune tune wave.yaml")
		v.opens("surrogate")
		v.sees("main", "Not answering", "surtune sweep wave.yaml")
		v.opens("calibration")
		v.sees("main", "surtune calibrate wave.yaml")
	})

	t.Run("the command knows the verb and flags of every advice", func(t *testing.T) {
		var lines []string
		advice := regexp.MustCompile(`surtune\('(\w+)', [\w.]+(?:, '([^']*)')?\)`)
		for _, m := range advice.FindAllStringSubmatch(script(), -1) {
			lines = append(lines, m[1]+" wave.yaml "+m[2])
		}
		if !slices.Contains(lines, "sweep wave.yaml --suspect") {
			t.Errorf("the advice is %q", lines)
		}
		slices.Sort(lines)
		for _, line := range slices.Compact(lines) {
			p.run(t, 0, "%s --help", line)
		}
	})

	p.run(t, 0, "tune wave.yaml --trials 24 --seed 1")
	p.run(t, 0, "sweep wave.yaml -n 50 --even --seed 1")
	p.run(t, 0, "flow scan.yaml")
	p.run(t, 0, "calibrate line.yaml --observed measured.csv --seed 1")
	for call := 0; !strings.Contains(p.run(t, 0, "run wave.yaml k=5.%d", call), "(surrogate)"); call++ {
		if call > 60 {
			t.Fatal("no call was answered")
		}
	}
	p.run(t, 0, "learn wave.yaml")

	t.Run("live", func(t *testing.T) {
		v := visit(t, tab, link)
		if address := v.value("location.href"); strings.Contains(address, "token") {
			t.Errorf("the token stays in %s", address)
		}
		v.presses(`a[href="#/tuning?app=wave"]`, "\r")
		browseWave(v)
		slide(v)
		reloads(v)
		v.opens("runs")
		p.run(t, 0, "run wave.yaml k=7.125 --exact")
		v.column("input.k", `/^7\.125 /`)
		v.opens("calibration")
		v.presses("#app", "l")
		seesCalibration(v)
	})

	t.Run("report", func(t *testing.T) {
		p.run(t, 0, "report wave.yaml -o wave.html")
		v := visit(t, tab, "file://"+filepath.Join(p.dir, "wave.html"))
		v.opens("tuning")
		browseWave(v)
		must(t, tab.Do(chromedp.EmulateViewport(380, 800)))
		for _, page := range []string{"overview", "tuning", "surrogate", "runs", "cluster"} {
			v.opens(page)
			v.await("document.documentElement.scrollWidth <= innerWidth && innerWidth === 380")
		}
		must(t, tab.Do(chromedp.EmulateViewport(1280, 900)))
		light := v.value("getComputedStyle(document.body).backgroundColor")
		v.presses("#theme", "\r")
		v.await("getComputedStyle(document.body).backgroundColor !== %q", light)
	})

	t.Run("report of a calibration", func(t *testing.T) {
		p.run(t, 0, "report line")
		v := visit(t, tab, "file://"+filepath.Join(p.dir, "line.html"))
		v.opens("calibration")
		seesCalibration(v)
	})

	t.Run("report overwrites only its own", func(t *testing.T) {
		p.run(t, 0, "report line.yaml")
		if out := p.run(t, 2, "report line.yaml -o measured.csv"); !strings.Contains(out,
			"not a file that this command wrote") {
			t.Error(out)
		}
	})

	t.Run("a server's workers and queues", func(t *testing.T) {
		server := httptest.NewServer(New(Options{
			Root: statedir.Root(filepath.Join(p.dir, statedir.FolderName)), Token: "t", Status: busyServer,
		}))
		t.Cleanup(server.Close)
		v := visit(t, tab, server.URL+"/?token=t")
		v.opens("cluster")
		v.sees("[aria-label=Workers]", markup, "2 GPUs")
		v.sees("[aria-label=Devices]", "1 job", "fault too hot")
		v.sees("[aria-label=Queues]", "physics", "50%")
		v.sees("[aria-label=Jobs]", "no GPU is free")
		v.seesChart("Gantt chart of runs", "running")
		v.sees(`[aria-label="Lost workers"]`, "killed")
		v.sees(`[aria-label="Repeated jobs"]`, "its worker fell silent")
	})

	t.Run("report of every route", func(t *testing.T) { reportChartsEveryRoute(t, tab) })
	t.Run("a long history", func(t *testing.T) { livePagesOfALongHistory(t, tab) })
}

// browseWave goes from the tuning page through those that a report and a server share, and ends on the surrogate's.
func browseWave(v visitor) {
	v.sees("main", "What to run", "surtune run wave.yaml k=6 damping=1", "./wave.sh 6 1 ",
		"Best knobs by input and machine", "but error is")
	v.sees("[aria-label=Front]", "surtune run wave.yaml k=6 damping=1 n=")
	v.seesChart("Best so far", "trial", "work", "default")
	v.seesChart("Knob importance", "method")
	v.seesChart("Pareto front", "work", "error", "front")
	v.seesChart("Parallel coordinates", "careful", "best fifth")
	v.clicksFirstPoint("Best so far")
	v.sees("main[data-page=run]", "baseline")
	v.opens("tuning")
	v.presses("#y", "a")
	v.seesChart("Scatter", "amplitude")
	v.presses("#study", kb.End)
	v.sees("[aria-label=Failures]", "exit code 3: "+markup)

	v.opens("cluster")
	v.presses("#show", kb.End)
	v.seesChart("Gantt chart of runs", "scan[step=4]", "scan[step=5]")

	v.opens("runs")
	v.presses("#next", "\r")
	v.sees("#matching", "51 to ")
	v.presses(`[id="sort-knob.n"]`, "\r")
	v.presses("#status", "f")
	v.column("status", "/^(failed ?)+$/")
	v.presses("#q", "N=2 manual")
	v.column("knob.n", "/^2$/")
	if csv := downloadsCSV(v); strings.Count(csv, "\n") != 2 || !strings.HasPrefix(csv, "id,started,") ||
		!strings.Contains(csv, ",6,1,2,fast,") {
		v.t.Errorf("the CSV is not that of the one run:\n%s", csv)
	}
	v.presses(".runs tbody a", "\r")
	v.sees("pre", markup+" at step 2")
	v.sees("main", "wave.sh 6 1 2 fast", "set by the call")
	v.await("!document.getElementById('bold')")

	v.opens("runs")
	v.presses(`[id="sort-knob.n"]`, "\r\r")
	v.await(`document.querySelector('[aria-sort=descending] > [id="sort-knob.n"]')`)
	v.column("knob.n", "/^16 /") // as text, 9 would come first

	v.opens("surrogate")
	v.sees("main", "The gate is open")
	v.seesChart("Predicted against actual", "actual amplitude")
	v.seesChart("Learning curve", "profile", "tolerance")
	v.seesChart("Effective speed-up", "calls")
	v.seesChart("Sensitivity", "damping")
}

func slide(v visitor) {
	v.sees("#verdict", "Would be answered")
	v.sees(".prediction", "amplitude = 3.2") // 1 + 6/e
	v.seesChart("Profile of profile", "error bound")
	v.presses("#dial-k", kb.PageDown)
	v.sees("#verdict", "k=5.4 ")
	v.sees(".prediction", "amplitude = 2.9")
	v.presses("#dial-damping", kb.ArrowRight)
	v.seesChart("amplitude along damping", "damping")
	v.presses("#dial-damping", kb.End)
	v.await("document.querySelector('#dial-k + .strip > .refuses:last-child')")
	v.presses("#dial-k", kb.End)
	v.sees("#verdict", "Would be refused", "k * damping < 16")

	v.value("location.hash = '#/surrogate?app=wave&in.k=2&in.damping=1'")
	v.sees("#verdict", "Would be run", "k=2 is outside")
	v.await("document.getElementById('exact-k').value === '2' && document.getElementById('dial-k').value === '0'")
}

// reloads checks what the address and the browser keep of a page.
func reloads(v visitor) {
	v.opens("tuning")
	v.await("location.hash.includes('study=tune-')")
	v.presses("#theme", "\r")
	theme := v.value("document.documentElement.dataset.theme")
	v.value("scrollTo(0, 300)")
	v.await("history.state?.scrolled === 300")
	must(v.t, v.tab.Do(chromedp.Reload()))
	v.await("scrollY === 300 && document.documentElement.dataset.theme === %q", theme)
	v.presses("#theme", "\r")

	v.value("location.hash = '#/tuning?app=other'")
	v.sees("main", `no app "other"`)
}

func seesCalibration(v visitor) {
	v.sees("main", "The simulator fits the measurements")
	v.seesChart("Posterior of slope", "slope")
	v.seesChart("Correlations", "offset", "-0.")
	v.await("modules['format.js'].span(1538.248, 1538.365) === '1538.25 to 1538.37'")
	v.await("modules['format.js'].measured(1538.307, '', [1538.365]) === '1538.307'")
	v.seesChart("Fit of y", "measured", "fitted")
}

func downloadsCSV(v visitor) string {
	dir := v.t.TempDir()
	must(v.t, v.tab.SaveDownloads(dir))
	v.presses("#csv", "\r")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		data, err := os.ReadFile(filepath.Join(dir, "wave-runs.csv"))
		if len(data) > 0 || time.Now().After(deadline) {
			must(v.t, err)
			return string(data)
		}
	}
}

func busyServer() protocol.Status {
	began := time.Now().Truncate(time.Hour)
	offer := scheduler.Offer{
		Kind: "test", Cores: []int{0, 1}, Devices: []scheduler.Device{{ID: "0"}, {ID: "1", Fault: "too hot"}},
	}
	return protocol.Status{
		Workers: []protocol.WorkerStatus{{Name: markup, Offer: offer, Joined: began, Running: 1}},
		Queues:  []protocol.QueueStatus{{Name: "physics", Weight: 2, Share: 0.5, Running: 1, Waiting: 1}},
		Setbacks: protocol.Setbacks{
			LostWorkers: []protocol.LostWorker{{Name: "killed", Heard: began, Running: 1}},
			Repeats:     []protocol.Repeat{{ID: "a", App: "wave", Attempt: 1, Ended: began, Reason: "its worker fell silent"}},
		},
		Jobs: []protocol.JobStatus{
			{
				ID:        record.ID("a"),
				App:       "wave",
				State:     protocol.Running,
				Submitted: began,
				Started:   began,
				Worker:    markup,
				Grant:     scheduler.Grant{Devices: []string{"0"}},
			},
			{ID: record.ID("b"), App: "wave", State: protocol.Waiting, Submitted: began, Reason: "no GPU is free"},
		},
	}
}
