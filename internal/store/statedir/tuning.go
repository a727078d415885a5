package statedir

import (
	"fmt"
	"os"
	"path/filepath"
)

func (a App) tuningMarkers() string { return a.Root.join("markers", a.Name, "tuning") }

// MarkTuning says that a campaign of so many trials, or 0 with no cap, is under way until release is called.
func (a App) MarkTuning(campaign string, trials int) (release func()) {
	marker := Marker(filepath.Join(a.tuningMarkers(), fmt.Sprint(campaign, " ", trials)))
	_ = marker.Claim() // a session that was killed may have left it
	return marker.Hold()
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
