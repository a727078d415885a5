package statedir

import (
	"fmt"
	"os"
	"path/filepath"
)

func (a App) tuningMarkers() string { return a.Root.join("markers", a.Name, "tuning") }

// TuningMarker says that a campaign of so many trials, or 0 with no cap, is under way.
func (a App) TuningMarker(campaign string, trials int) Marker {
	return Marker(filepath.Join(a.tuningMarkers(), fmt.Sprint(campaign, " ", trials)))
}

// Tuning gives the campaigns that are under way, each with its cap on trials.
func (a App) Tuning() map[string]int {
	caps := map[string]int{}
	entries, _ := os.ReadDir(a.tuningMarkers()) // the folder appears with the first campaign
	for _, e := range entries {
		var campaign string
		var trials int
		_, err := fmt.Sscan(e.Name(), &campaign, &trials)
		if err == nil && !Marker(filepath.Join(a.tuningMarkers(), e.Name())).Abandoned() {
			caps[campaign] = trials
		}
	}
	return caps
}
