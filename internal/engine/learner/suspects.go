package learner

import (
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/store/index"
	"github.com/surtune/surtune/internal/store/record"
)

// Suspects gives the answers that later evidence contradicts, and all the app's runs.
// Today's model is part of that evidence, so it learns first if it can.
func (l *Learner) Suspects() (suspects []engine.Suspect, runs []record.Run, err error) {
	if len(l.App.Spec.Tolerated()) > 0 && l.App.Fingerprint != "" {
		if _, _, err := l.Learn(); err != nil && l.Warn != nil {
			l.Warn(err.Error() + "; going on with the models that are known here")
		}
	}

	runs, err = l.Runs(index.Query{})
	return l.App.Suspects(runs), runs, err
}
