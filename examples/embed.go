// Package examples exports nothing. It hands the quick start's files to
// `surtune init --example`, which cannot embed them from its own folder.
package examples

import (
	"embed"

	"github.com/surtune/surtune/internal/draft"
)

//go:embed quickstart/README.md quickstart/quickstart.yaml quickstart/main.go quickstart/plate.go quickstart/solve.go
var files embed.FS

func init() { draft.Examples = files }
