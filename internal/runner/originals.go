package runner

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/surtune/surtune/internal/runner/fingerprint"
)

// checkOriginals refuses a spec that would lead its program past an edited copy to the user's own deck.
func (d *deck) checkOriginals() error {
	if len(d.spec.Edits) == 0 && d.spec.Run.Script() == nil {
		return nil
	}

	for _, text := range specTexts(d.spec) {
		for _, word := range expansions(d.spec, text.Template) {
			for _, path := range d.pathsOutsideRun(text, word) {
				if err := d.checkOriginal(text, path); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// pathsOutsideRun gives the paths in a word that do not lead into the run's folder.
func (d *deck) pathsOutsideRun(text specText, word string) (paths []string) {
	source := filepath.Join(d.spec.Dir, word)
	switch _, copied := d.copyOf(source); {
	case text.variable != "" || !relative(word):
	case text.script && !filepath.IsLocal(word), !text.script && !copied && !written(d.spec, word):
		paths = append(paths, source)
	}

	home := os.Getenv("HOME") + "/"
	word = strings.NewReplacer("$HOME/", home, "${HOME}/", home).Replace(word)
	_, value, _ := strings.Cut(word, "=")
	for _, name := range append(tokens(word), word, value) {
		if filepath.IsAbs(name) {
			paths = append(paths, filepath.Clean(name))
		}
	}
	return paths
}

func (d *deck) checkOriginal(text specText, path string) error {
	for _, it := range d.items {
		line := d.spec.Run.Line
		if len(it.edits) > 0 {
			line = it.edits[0].File.Line
		} else if it.template == nil || !text.script {
			continue
		}

		// A variable that holds the spec's folder is more likely a search path.
		name, found := d.nameAt(it, path)
		if found && (name != "." || text.variable == "") {
			return d.spec.Errorf(line, "%s leads to the original of %s, without the run's values; "+
				"write %s for the run's copy, and list under `files:` what else is needed", text, it.name, name)
		}
	}
	return nil
}

// nameAt gives the name in a run's folder of what lies at path, if that is an item's original or a folder around it.
func (d *deck) nameAt(it item, path string) (name string, found bool) {
	original := it.source
	if it.template != nil {
		original = strings.TrimSuffix(original, templateSuffix)
	}

	for name = it.name; name != "."; name, original = filepath.Dir(name), filepath.Dir(original) {
		if path == original || fingerprint.SameFile(path, original) {
			return name, true
		}
	}
	return name, original == d.spec.Dir && fingerprint.SameFile(path, original)
}

// editedOriginal gives the name of an edited deck whose original lies at path or in the folder there, or "".
func (r Runner) editedOriginal(path string) string {
	if len(r.Spec.Edits) == 0 {
		return ""
	}
	d, err := collect(r.Spec, r.State.Root)
	if err != nil {
		return "" // the fingerprint will say so
	}

	for _, it := range d.editedItems() {
		if _, found := d.nameAt(it, path); found {
			return it.name
		}
	}
	return ""
}
