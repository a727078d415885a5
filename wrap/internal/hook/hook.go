// Package hook joins package wrap to the packages beside it, through variables,
// so that wrap neither links a learner nor exports what only libsurtune needs.
package hook

import "github.com/surtune/surtune/internal/engine"

// Learn brings an app's snapshot up to date with its journal. It is nil unless
// package learn is linked.
var Learn func(app engine.App, warn func(string)) error
