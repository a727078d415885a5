package dashboard

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/current"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/ui/dashboard/view"
)

const (
	// reportRoom is what a report's views and runs may fill; the scripts add 1.3 MB.
	reportRoom = 7_000_000
	reportLog  = 4 << 10
	reportMark = `<meta name="generator" content="surtune report">`
)

// contents is what a report's scripts read in place of a server.
type contents struct {
	App         string           `json:"app"`
	Made        time.Time        `json:"made"`
	Overview    []view.Card      `json:"overview"`
	Tuning      view.Tuning      `json:"tuning"`
	Surrogate   view.Surrogate   `json:"surrogate"`
	Calibration view.Calibration `json:"calibration"`
	Uncertainty view.Uncertainty `json:"uncertainty"`
	Starts      view.Starts      `json:"starts"`
	Suspects    view.Suspects    `json:"suspects"`
	Cluster     view.Cluster     `json:"cluster"`
	Archive     view.Archive     `json:"archive"`
}

// Report gives an app's pages as one HTML file that needs no server or network.
func Report(app engine.App, made time.Time) ([]byte, error) {
	h := &history{now: current.Of(app), app: app, ledger: emptyLedger(app)}
	h.readJournal()
	if h.unread != "" {
		return nil, errors.New(h.unread)
	}
	a := analyse(h, nil)
	suspects, err := a.suspects()
	if err != nil {
		return nil, err
	}

	c := contents{
		App: app.Spec.Name, Made: made, Overview: []view.Card{a.card},
		Tuning: a.tuning.get(), Surrogate: a.surrogate.get(),
		Calibration: view.NewCalibration(h.shown()), Cluster: view.NewCluster(nil, a.bars, made),
		Uncertainty: view.NewUncertainty(h.shown()), Starts: a.starts, Suspects: suspects,
	}
	data, err := json.Marshal(c)
	if err == nil {
		c.Archive, err = h.ledger.Archive(reportRoom-len(data), func(run record.Run) string {
			return logOf(app.State, run, reportLog)
		})
	}
	if err == nil {
		// Marshal escapes every <, so no text can end the element.
		data, err = json.Marshal(c)
	}
	if err != nil {
		return nil, err
	}
	style := asset("style.css")
	rules := fmt.Sprintf("%sscript-src %s %s; style-src %s", policy, hashSource(charts()), hashSource(script()),
		hashSource(style))
	return shell(
		fmt.Sprintf("%s\n<meta http-equiv=\"Content-Security-Policy\" content=\"%s\">\n<style>%s</style>", reportMark,
			rules, style),
		fmt.Sprintf("<script type=\"application/json\" id=\"contents\">%s</script>\n<script>%s</script>\n"+
			"<script>%s</script>", data, charts(), script()),
	), nil
}

// IsReport reports whether a file is one that Report wrote.
func IsReport(data []byte) bool {
	return bytes.Contains(data[:min(len(data), 4096)], []byte(reportMark))
}

// hashSource allows one inline script or style. Browsers hash it with its line ends made plain.
func hashSource(text string) string {
	sum := sha256.Sum256(bytes.ReplaceAll([]byte(text), []byte("\r\n"), []byte("\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
