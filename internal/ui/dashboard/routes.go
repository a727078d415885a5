package dashboard

import (
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/dashboard/view"
)

// liveLog is how many bytes of a log a live page shows.
const liveLog = 80 << 10

func (d *Dashboard) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", serveShell)
	mux.HandleFunc("GET /ui/assets/{name}", serveAsset)
	mux.Handle("GET /ui/apps", data(d.names))
	mux.Handle("GET /ui/overview", data(d.overview))
	mux.Handle("GET /ui/cluster", data(d.cluster))
	mux.Handle("GET /ui/standing", ofApp(d, func(f *followed, _ url.Values) (view.Standing, error) {
		card := f.analysis().card
		return view.Standing{Builds: card.Builds, Problems: card.Problems}, nil
	}))
	mux.Handle("GET /ui/tuning", ofBuild(d, func(a *analysis, _ url.Values) (view.Tuning, error) {
		return a.tuning.get(), nil
	}))
	mux.Handle("GET /ui/surrogate", ofBuild(d, func(a *analysis, _ url.Values) (view.Surrogate, error) {
		return a.surrogate.get(), nil
	}))
	mux.Handle("GET /ui/calibration", ofBuild(d, func(a *analysis, _ url.Values) (view.Calibration, error) {
		return view.NewCalibration(a.of.shown()), nil
	}))
	mux.Handle("GET /ui/uncertainty", ofBuild(d, func(a *analysis, _ url.Values) (view.Uncertainty, error) {
		return view.NewUncertainty(a.of.shown()), nil
	}))
	mux.Handle("GET /ui/starts", ofBuild(d, func(a *analysis, _ url.Values) (view.Starts, error) {
		return a.starts, nil
	}))
	mux.Handle("GET /ui/suspects", ofBuild(d, func(a *analysis, _ url.Values) (view.Suspects, error) {
		return a.suspects()
	}))
	mux.Handle("GET /ui/whatif", ofBuild(d, whatIf))
	mux.Handle("GET /ui/runs", ofApp(d, runs))
	mux.Handle("GET /ui/run", ofApp(d, detail))
	mux.HandleFunc("GET /ui/runs.csv", d.download)
	return mux
}

// refusal is an error that the request is to blame for.
type refusal struct {
	error
	status int
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if r, ok := errors.AsType[refusal](err); ok {
		status = r.status
	}
	http.Error(w, err.Error(), status)
}

// data serves a view as JSON. Its tag lets a poll learn cheaply that nothing has changed.
func data[T any](get func(url.Values) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		value, err := get(r.URL.Query())
		var body []byte
		if err == nil {
			body, err = json.Marshal(value)
		}
		if err != nil {
			fail(w, err)
			return
		}
		send(w, r, "application/json", body)
	}
}

func ofApp[T any](d *Dashboard, get func(*followed, url.Values) (T, error)) http.HandlerFunc {
	return data(func(query url.Values) (value T, err error) {
		app, err := d.named(query.Get("app"))
		if err != nil {
			return value, err
		}
		return get(app, query)
	})
}

func (d *Dashboard) named(name string) (*followed, error) {
	apps, labels, err := d.follow()
	if err != nil {
		return nil, err
	}
	if i := slices.Index(labels, name); i >= 0 {
		return apps[i], nil
	}
	return nil, refusal{fmt.Errorf("this state folder has no app %q", name), http.StatusNotFound}
}

func (d *Dashboard) names(url.Values) ([]string, error) {
	_, labels, err := d.follow()
	return labels, err
}

func (d *Dashboard) overview(url.Values) ([]view.Card, error) {
	all, labels, err := d.analyses()
	cards := make([]view.Card, len(all))
	for i, a := range all {
		cards[i] = a.card
		cards[i].Name = labels[i]
	}
	return cards, err
}

func (d *Dashboard) cluster(url.Values) (view.Cluster, error) {
	all, labels, err := d.analyses()
	var bars []view.Bar
	for i, a := range all {
		for _, bar := range a.bars {
			bar.App = labels[i]
			bars = append(bars, bar)
		}
	}
	var status *protocol.Status
	if d.options.Status != nil {
		status = new(d.options.Status())
	}
	return view.NewCluster(status, bars, time.Now()), err
}

func whatIf(a *analysis, query url.Values) (view.WhatIf, error) {
	if a.card.Surrogate == nil {
		return view.WhatIf{}, refusal{errors.New("no output has a tolerance, so there is no surrogate"), http.StatusNotFound}
	}
	if a.of.barred != "" {
		return view.WhatIf{}, refusal{errors.New(a.of.barred), http.StatusConflict}
	}
	w, err := view.NewWhatIf(a.of.shown(), a.gate, a.of.runs(), query)
	if err != nil {
		return w, refusal{err, http.StatusBadRequest}
	}
	return w, nil
}

func runsQuery(query url.Values) view.Query {
	return view.Query{
		Words:     query.Get("q"),
		Status:    query.Get("status"),
		Kind:      query.Get("kind"),
		Sort:      query.Get("sort"),
		Ascending: query.Get("order") == "up",
	}
}

func runs(f *followed, query url.Values) (view.Runs, error) {
	page, _ := strconv.Atoi(query.Get("page")) // anything else is the first
	return f.history().ledger.Page(runsQuery(query), page)
}

func detail(f *followed, query url.Values) (view.Detail, error) {
	h := f.history()
	i := h.ledger.List.Find(record.ID(query.Get("id")))
	if i < 0 {
		return view.Detail{}, refusal{fmt.Errorf("%s has no run %q", query.Get("app"), query.Get("id")), http.StatusNotFound}
	}

	runs, err := h.ledger.List.Runs(i)
	if err != nil {
		return view.Detail{}, err
	}
	return h.ledger.Detail(runs[0], logOf(f.at, runs[0], liveLog)), nil
}

func (d *Dashboard) download(w http.ResponseWriter, r *http.Request) {
	app, err := d.named(r.URL.Query().Get("app"))
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition",
		mime.FormatMediaType("attachment", map[string]string{"filename": r.URL.Query().Get("app") + "-runs.csv"}))
	if err := app.history().ledger.WriteCSV(w, runsQuery(r.URL.Query())); err != nil {
		panic(http.ErrAbortHandler) // so that the browser does not take a part for the whole
	}
}
