package dashboard

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/ui/dashboard/view"
)

// mostBuilds is how many of an app's fingerprints the pages offer.
const mostBuilds = 4

// chooseBuilds settles the build that the pages show unless asked for another: the one that is here or, on a
// server, that of the newest run. Whoever only asks a server about a build so changes nobody's page.
func (h *history) chooseBuilds() {
	var builds []engine.App
	if !catalog.OnServer(h.now.App) {
		builds = append(builds, h.now.App)
	}

	runs := h.runs()
	for i := len(runs) - 1; i >= 0 && len(builds) < mostBuilds; i-- {
		fingerprint := runs[i].Fingerprint
		known := slices.ContainsFunc(builds, func(b engine.App) bool { return b.Fingerprint == fingerprint })
		if fingerprint != "" && !known && h.unlisted == "" {
			builds = append(builds, catalog.Build(h.now.App, fingerprint))
		}
	}

	h.app, h.others = h.now.App, nil
	if len(builds) > 0 {
		h.app, h.others = builds[0], builds[1:]
	}
}

// as gives the history as another of its builds sees it.
func (h history) as(build engine.App) *history {
	if !catalog.OnServer(build) {
		h.barred = cmp.Or(h.barred, "this is not the build that calls use now")
	}
	h.app, h.others, h.now.Runner = build, nil, nil
	return &h
}

// preview gives the gate as calls would find it.
func (h *history) preview() engine.Preview {
	gate := h.app.Preview()
	gate.Behind = cmp.Or(h.barred, gate.Behind)
	return gate
}

// snapshots changes when the models of any build do.
func (h *history) snapshots() []stamp {
	stamps := []stamp{stampOf(h.app.State.Snapshot(h.app.Fingerprint))}
	for _, build := range h.others {
		stamps = append(stamps, stampOf(build.State.Snapshot(build.Fingerprint)))
	}
	return stamps
}

// addBuilds sets the builds side by side. The pages of the others are worked out when someone asks for them.
func (a *analysis) addBuilds() {
	h := a.of
	if len(h.others) == 0 {
		return
	}

	a.others = map[string]func() *analysis{}
	a.card.Builds = []view.Build{view.NewBuild(h.app, h.runs(), a.gate)}
	a.card.Builds[0].Here = h.now.Runner != nil
	for _, build := range h.others {
		other := h.as(build)
		a.card.Builds = append(a.card.Builds, view.NewBuild(build, h.runs(), other.preview()))
		a.others[build.Fingerprint] = sync.OnceValue(func() *analysis { return analyse(other, nil) })
	}
}

// ofBuild serves a view of the build that the query names, or else of the usual one.
func ofBuild[T any](d *Dashboard, get func(*analysis, url.Values) (T, error)) http.HandlerFunc {
	return ofApp(d, func(f *followed, query url.Values) (value T, err error) {
		a, name := f.analysis(), query.Get("build")
		if name == "" || name == a.of.app.Fingerprint {
			return get(a, query)
		}
		if other := a.others[name]; other != nil {
			return get(other(), query)
		}
		return value, refusal{fmt.Errorf("%q is not among the latest builds of this app", name), http.StatusNotFound}
	})
}
