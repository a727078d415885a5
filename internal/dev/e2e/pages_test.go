package e2e

import (
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/ui/cli/inspectcmd"
	"github.com/surtune/surtune/internal/ui/dashboard/view"
)

// pages is a dashboard, known by its link.
type pages struct {
	t    *testing.T
	link *url.URL
}

func pagesAt(t *testing.T, link string) pages {
	parsed, err := url.Parse(link)
	if err != nil {
		t.Fatal(err)
	}
	return pages{t, parsed}
}

func (p *project) dashboard(args ...string) pages {
	d := p.daemon(append([]string{"dashboard", "--listen", "0"}, args...)...).await("token=")
	return pagesAt(p.t, regexp.MustCompile(`http://\S+`).FindString(d.said()))
}

// awaitView polls a view, as a page does, until it is as wanted.
func awaitView[T any](d pages, path string, wanted func(T) bool) (page T) {
	d.t.Helper()
	var body string
	defer func() {
		if d.t.Failed() {
			d.t.Logf("%s: %.2000s", path, body)
		}
	}()

	waitFor(d.t, path, func() bool {
		body = httpAsk(d.t, "GET", "http://"+d.link.Host+"/ui/"+path, d.link.Query().Get("token"), "").body
		page = *new(T)
		return json.Unmarshal([]byte(body), &page) == nil && wanted(page)
	})
	return page
}

// paste runs a copied line in a shell, where it must succeed.
func (p *project) paste(line string) result {
	p.t.Helper()
	surtune := p.command()
	cmd := exec.Command("sh", "-c", `surtune() { "$0" "$@"; }; `+line, surtune.Path)
	cmd.Dir, cmd.Env = surtune.Dir, surtune.Env
	return p.start(cmd)().exits(0)
}

func concluded(page view.Tuning) bool {
	return len(page.Studies) > 0 && page.Studies[0].Outcome != nil && page.Studies[0].Outcome.Call != ""
}

// heatFiles is an app in a folder of its own, whose knob reaches it through the environment.
func heatFiles() files {
	return files{
		"models/heat": "#!/bin/sh\nread load\necho work $((load / THREADS)) error $((THREADS * THREADS))\n",
		"models/load": "120\n",
		"models/heat.yaml": "run: ./heat < load\nfiles: [load]\nenv: {THREADS: '{{threads}}'}\n" +
			"knobs:\n  threads: [1, 2, 4]\noutputs:\n  work: 'work (\\S+)'\n  error: 'error (\\S+)'\nminimize: work\n",
	}
}

func TestTheTuningPageAgreesWithExportAndStatusThroughAnEdit(t *testing.T) {
	t.Parallel()
	p := newProject(t, heatFiles())
	p.ok("check", "models/heat.yaml")
	d := p.dashboard("models")
	card := awaitView(d, "overview", func(cards []view.Card) bool { return len(cards) == 1 })[0]
	if card.Problems != nil || !card.Tunable {
		t.Errorf("after check the overview has %+v", card)
	}
	p.paste("surtune tune " + card.Handle + " --trials 16 --seed 1")

	agrees := func(threads, work string) {
		t.Helper()
		outcome := awaitView(d, "tuning?app=heat", func(page view.Tuning) bool {
			return concluded(page) && page.Studies[0].Outcome.Best.Knobs[0].Value == threads
		}).Studies[0].Outcome

		status := decode[inspectcmd.StatusReport](p.ok("status", "models/heat.yaml", "--json"))
		if best := status.Tuning[0].Best.Knobs["threads"].Text; best != threads {
			t.Errorf("the page has threads=%s, and status %s", threads, best)
		}
		if line := strings.TrimSpace(p.ok("export", "models/heat.yaml").stdout); !strings.Contains(outcome.Export.Command,
			line) {
			t.Errorf("the page has %q, and export %q", outcome.Export.Command, line)
		}
		p.paste(outcome.Export.Command).prints(work)
		p.paste(outcome.Call).prints(work)
	}
	agrees("4", "work 30")
	p.edit("models/heat.yaml", "minimize:", "require: [error < 2]\nminimize:")
	agrees("1", "work 120")

	trials := p.runs("models/heat.yaml")
	for _, run := range trials {
		if run.Knobs["threads"].Text == "1" {
			detail := awaitView(d, "run?app=heat&id="+string(run.ID), func(view.Detail) bool { return true })
			p.paste(detail.Repeat).prints("work 120")
			break
		}
	}

	p.edit("models/heat.yaml", "[error < 2]", "[error <")
	awaitView(d, "standing?app=heat", func(s view.Standing) bool {
		return len(s.Problems) == 1 && strings.Contains(s.Problems[0], "models/heat.yaml:")
	})
}

func TestAFrontHasACommandForEachSettingAndTheHeadlineOwnsToTheLoss(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"sim": "#!/bin/sh\ncat deck\n", "deck.tmpl": "work {{120 / n}} error {{n * n}}\n",
		"app.yaml": "run: ./sim\nfiles: [deck.tmpl]\nknobs:\n  n: [1, 2, 4]\n" +
			"outputs:\n  work: 'work (\\S+)'\n  error: 'error (\\S+)'\nminimize: [work, error]\n",
	})
	p.ok("tune", "app.yaml", "--trials", "14", "--seed", "1")

	outcome := awaitView(p.dashboard(), "tuning?app=app", concluded).Studies[0].Outcome
	if want := []view.Loss{{Name: "error", Best: 16, Default: 1, Factor: 16}}; !slices.Equal(outcome.Losses, want) {
		t.Errorf("the losses are %+v", outcome.Losses)
	}
	if len(outcome.Front) != 3 {
		t.Fatalf("the front is %+v", outcome.Front)
	}
	for _, setting := range outcome.Front {
		p.paste(setting.Call).prints(map[string]string{
			"1": "work 120", "2": "work 60", "4": "work 30",
		}[setting.Knobs[0].Value])
	}
	p.paste(p.paste(outcome.Export.Command).stdout).prints("work ")
}

// dashboard gives the server's own pages.
func (s *site) dashboard() pages {
	file, _ := credentials.Load(s.access)
	return pagesAt(s.t, file.Dashboard)
}

func TestACampaignUnderWayHasNoVerdict(t *testing.T) {
	t.Parallel()
	// From the third run on, the program waits for the gate to open.
	gate := t.TempDir() + "/open"
	const waiting = `#!/bin/sh
echo >> "$GATE.runs"
while [ $(wc -l < "$GATE.runs") -gt 2 ] && [ ! -e "$GATE" ]; do sleep 0.05; done
echo work $1
`
	s := newSite(t)
	s.env = append(s.env, "GATE="+gate)
	s.worker()
	p := s.client(files{
		"sim":      waiting,
		"app.yaml": "run: ./sim {{n}}\nknobs:\n  n: [3, 2, 1]\noutputs:\n  work: 'work (\\S+)'\nminimize: work\n",
	})
	p.env = append(p.env, "GATE="+gate)
	d := s.dashboard()
	tune := p.daemon("tune", "app.yaml", "--trials", "9", "--seed", "1")

	outcome := awaitView(d, "tuning?app=app", func(page view.Tuning) bool {
		return len(page.Studies) > 1 && page.Studies[0].Total == 2
	}).Studies[0].Outcome
	if !outcome.UnderWay || outcome.Conclusion != "tuning, 2 of 9" || outcome.NoGain || outcome.Call != "" {
		t.Errorf("the page has %+v", outcome)
	}
	p.ok("status", "app.yaml").prints("tuning, 2 of 9")

	if err := os.WriteFile(gate, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	<-tune.done
	awaitView(d, "tuning?app=app", concluded)
}

const beamSpec = `run: ./beam {{n}} {{shape}} {{table}}
inputs:
  n: {int: [10, 1000], default: 30, trial: 10}
  shape: {choices: [flat, round], default: round}
  table: {file: true, default: table}
outputs:
  y: {match: 'y (\S+)', tolerance: 20%}
where: [n < 950]
audit: 0
`

func TestWhatIfAndTheGateFollowTheSpecTheProgramAndFileInputs(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{
		"beam": "#!/bin/sh\nread y < $3\necho y $((y + $1))\n", "table": "2000\n", "app.yaml": beamSpec,
	})
	p.ok("sweep", "app.yaml", "shape=round", "-n", "45", "--even", "--seed", "1")
	d := p.dashboard()
	const whatIf = "whatif?app=app&in.n="
	answered := func(w view.WhatIf) bool { return w.Answer }

	w := awaitView(d, whatIf+"583", answered)
	if w.Dials[1].Value != "round" {
		t.Errorf("the choice starts at %s", w.Dials[1].Value)
	}
	p.paste(w.Call + " --exact").prints("y 2583")
	awaitView(d, whatIf+"970", func(w view.WhatIf) bool { return w.Forbidden && w.Call == "" })
	awaitView(d, whatIf+"5", func(w view.WhatIf) bool {
		return w.Dials[0].Value == "5" && strings.Contains(w.Reason, "outside")
	})
	awaitView(d, whatIf+"2.5", func(w view.WhatIf) bool { return w.Dials[0].Value == "30" && w.Dials[0].Problem != "" })

	for _, edit := range [][3]string{{"table", "2000", "9000"}, {"beam", "+ $1", "- $1"}, {"app.yaml", "20%", "0.0001%"}} {
		p.edit(edit[0], edit[1], edit[2])
		awaitView(d, whatIf+"583", func(w view.WhatIf) bool { return !w.Answer })
		if edit[0] == "beam" {
			status := decode[inspectcmd.StatusReport](p.ok("status", "app.yaml", "--json"))
			awaitView(d, "standing?app=app", func(s view.Standing) bool {
				return len(s.Builds) == 2 && s.Builds[0].Fingerprint == status.Fingerprint && !s.Builds[0].Open
			})
		}
		if edit[0] != "table" {
			awaitView(d, "surrogate?app=app", func(s view.Surrogate) bool { return !s.Status.Open })
		}
		p.edit(edit[0], edit[2], edit[1])
		awaitView(d, whatIf+"583", answered)
	}
}

func TestOnAServerAnotherBuildStandsBesideTheOneInUse(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.worker()
	app := strings.Replace(lineSpec, "line", "./line", 1)
	first := s.client(files{"app.yaml": app, "line": line("10")})
	second := s.client(files{"app.yaml": strings.Replace(app, "2%", "1%", 1), "line": line("20")})
	first.ok("sweep", "app.yaml", "-n", "45", "--even", "--seed", "1")
	second.ok("status", "app.yaml")

	d := s.dashboard()
	open := func(page view.Surrogate) bool { return page.Status.Open }
	awaitView(d, "surrogate?app=app", open)

	second.ok("submit", "app.yaml", "x=0.5", "--wait")
	builds := awaitView(d, "standing?app=app", func(s view.Standing) bool { return len(s.Builds) == 2 }).Builds
	if builds[0].Open || !builds[1].Open {
		t.Errorf("the builds are %+v", builds)
	}
	awaitView(d, "surrogate?app=app&build="+builds[1].Fingerprint, open)
}
