// Package examples holds the files that `surtune init --example` writes. The
// examples themselves are the programs and specs in the folders below it.
package examples

import "embed"

// Quickstart has the folder quickstart: a small solver, its specs and its README.
//
//go:embed quickstart/README.md quickstart/*.yaml quickstart/main.go quickstart/plate.go quickstart/solve.go
var Quickstart embed.FS
