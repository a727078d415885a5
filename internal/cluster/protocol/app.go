package protocol

import (
	"io/fs"

	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/calibration"
	"github.com/surtune/surtune/internal/store/propagation"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

// AppID names a registration by its content.
type AppID string

// Registration is all that a worker needs to run an app.
type Registration struct {
	Entry catalog.Entry `json:"entry"`
	Files Manifest      `json:"files,omitempty"`
	Env   []string      `json:"env,omitempty"` // the variables under `depends:`; one with no = is unset
	// Seeded says that an app with a cache hands {{seed}} to its program.
	Seeded bool `json:"seeded,omitempty"`
	// Command, if set, holds words that the user typed in Dir. No file travels with those.
	Command []string `json:"command,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	// User is set by the server. The files are in that user's object store.
	User string `json:"user,omitempty"`
	// Copy marks an app of the administrator's that the server has copied for the user's calls over HTTP.
	Copy bool `json:"copy,omitempty"`
}

// Registered answers a registration.
type Registered struct {
	App AppID `json:"app"`
	// Fingerprint is the one that workers last found for this version, or else the client's own.
	Fingerprint string `json:"fingerprint"`
}

// Spec gives the spec that the registration runs.
func (e Registration) Spec() (*spec.Spec, error) {
	if e.Entry.Spec == "" {
		return spec.Literal(e.Entry.Name, e.Dir, e.Command), nil
	}
	app, err := e.Entry.App(statedir.App{})
	if err != nil || e.Command == nil {
		return app.Spec, err
	}
	return app.Spec.WithCommand(e.Command)
}

// Manifest lists files and folders. The files' contents are in the object store.
type Manifest []Item

// Item is a file or folder.
type Item struct {
	Path   string      `json:"path"`
	Mode   fs.FileMode `json:"mode"`
	SHA256 string      `json:"sha256,omitempty"`
}

// Delivery holds runs that were made away from the server's workers. Sending one twice does no harm.
type Delivery struct {
	Entry catalog.Entry `json:"entry"`
	Runs  []record.Run  `json:"runs"`
}

// ListRequest asks what the server holds of an app.
type ListRequest struct {
	Entry    catalog.Entry `json:"entry"`
	Snapshot string        `json:"snapshot,omitempty"` // the digest of the one that the client has
}

// Listing is the state of an app's history.
type Listing struct {
	Files    []string `json:"files"`              // of the journal
	Snapshot []byte   `json:"snapshot,omitempty"` // empty if there is none, or the client has it
}

// ReadRequest names files of an app's journal.
type ReadRequest struct {
	Entry catalog.Entry `json:"entry"`
	Names []string      `json:"names"`
}

// File is a file of a journal. The server gives the first few of those wanted.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
	Gone bool   `json:"gone,omitempty"` // it was merged into another
}

// LearnRequest asks for an app's models to be brought up to date.
type LearnRequest struct {
	Entry    catalog.Entry `json:"entry"`
	Thorough bool          `json:"thorough,omitempty"`
}

// Propagation is the result of `propagate`, for the server to keep as the app's latest.
type Propagation struct {
	Entry  catalog.Entry      `json:"entry"`
	Result propagation.Result `json:"result"`
}

// Calibration is the result of `calibrate`, for the server to keep as the app's latest.
type Calibration struct {
	Entry  catalog.Entry      `json:"entry"`
	Result calibration.Result `json:"result"`
}

// TuningState says that a client's campaign is still under way, or has ended.
type TuningState struct {
	Entry    catalog.Entry `json:"entry"`
	Campaign string        `json:"campaign"`
	Trials   int           `json:"trials"` // its cap, or 0
	Ended    bool          `json:"ended,omitempty"`
}

// Search asks for stored runs by their IDs, or the start of those.
type Search struct {
	IDs  []ID `json:"ids"`
	Logs bool `json:"logs,omitempty"`
}

// Found is a stored run, with the end of its streams if that is still there.
type Found struct {
	Run record.Run `json:"run"`
	Log []byte     `json:"log,omitempty"`
}
