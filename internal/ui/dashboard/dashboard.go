// Package dashboard shows a state folder in a browser: as live pages, or as a
// report in one file. Both run the same scripts, from web/, on the same views.
// It only reads.
package dashboard

import (
	"net/http"
	"slices"
	"sync"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/ui/httpauth"
)

// Options says what a dashboard shows, and to whom.
type Options struct {
	Root statedir.Root
	// Token, Others and Hosts are those of an httpauth.Guard.
	Token  string
	Others func(token string) bool
	Hosts  []string
	// Status, if set, gives the server's workers and queues.
	Status func() protocol.Status
}

// Dashboard is the handler of the live pages. It uses the paths / and /ui/.
type Dashboard struct {
	http.Handler
	options Options

	mu   sync.Mutex
	apps map[string]*followed
}

// followed is an app that someone has looked at.
type followed struct {
	at       statedir.App
	runs     cached[history]
	analysed cached[analysis]
}

func (f *followed) catchUp(old *history) *history { return catchUp(f.at, old) }

func (f *followed) history() *history { return f.runs.get(f.catchUp) }

func (f *followed) analysis() *analysis {
	return f.analysed.get(func(old *analysis) *analysis { return analyse(f.runs.fresh(f.catchUp), old) })
}

// New gives a dashboard. It reads nothing until it is asked, and does
// nothing between requests but finish what they began.
func New(options Options) *Dashboard {
	d := &Dashboard{options: options, apps: map[string]*followed{}}
	d.Handler = httpauth.Guard{Token: options.Token, Others: options.Others, Hosts: options.Hosts}.Wrap(d.routes())
	return d
}

// Prepare reads every app's history, so that the first page need not wait for it.
func (d *Dashboard) Prepare() error {
	_, _, err := d.analyses()
	return err
}

// follow gives the apps that have a journal now, and the labels by which the pages know them. It forgets any others.
func (d *Dashboard) follow() (apps []*followed, labels []string, err error) {
	names, err := d.options.Root.Apps()
	if err != nil {
		return nil, nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	apps = make([]*followed, len(names))
	for i, name := range names {
		if d.apps[name] == nil {
			d.apps[name] = &followed{at: statedir.App{Root: d.options.Root, Name: name}}
		}
		apps[i] = d.apps[name]
	}
	for name := range d.apps {
		if _, found := slices.BinarySearch(names, name); !found {
			delete(d.apps, name)
		}
	}
	return apps, catalog.Labels(names), nil
}

func (d *Dashboard) analyses() (all []*analysis, labels []string, err error) {
	apps, labels, err := d.follow()
	all = make([]*analysis, len(apps))
	var group sync.WaitGroup
	for i, app := range apps {
		group.Go(func() { all[i] = app.analysis() })
	}
	group.Wait()
	return all, labels, err
}
