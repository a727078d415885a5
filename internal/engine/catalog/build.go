package catalog

import (
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/spec"
)

// OnServer reports whether the app's state is a server's own. Its spec and program then lie with the clients.
func OnServer(app engine.App) bool { return app.State.Name != app.Spec.Name && !app.State.IsReplica() }

// Build gives the app with another fingerprint and, on a server, with the spec that was last used with that.
func Build(app engine.App, fingerprint string) engine.App {
	if OnServer(app) {
		if build, err := load(app.State, app.State.BuildEntry(spec.SafeName(fingerprint))); err == nil {
			return build
		}
	}

	app.Fingerprint = fingerprint
	return app
}
