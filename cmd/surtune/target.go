package main

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/campaign"
	"github.com/surtune/surtune/internal/catalog"
	"github.com/surtune/surtune/internal/fingerprint"
	"github.com/surtune/surtune/internal/learner"
	"github.com/surtune/surtune/internal/mirror"
	"github.com/surtune/surtune/internal/pipeline"
	"github.com/surtune/surtune/internal/program"
	"github.com/surtune/surtune/internal/progress"
	"github.com/surtune/surtune/internal/record"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/state"
	"github.com/surtune/surtune/internal/typed"
)

// target is the app that a command line names, and the values that it gives.
type target struct {
	pipeline.App
	runner program.Runner
	given  spec.Given
	// naming holds the arguments that name the same app to another command.
	naming []string
	// listed says that the app was opened from the catalog, with no program at hand.
	listed bool
	server *mirror.Server // nil if there is none
}

// openTarget reads `[SPEC] [name=value]... [-- COMMAND...]`.
func openTarget(c *cli.Context) (*target, error) {
	words, command := arguments(c)
	return openWords(c, words, command)
}

// openWords is openTarget for a command that has taken out arguments of its own.
func openWords(c *cli.Context, words, command []string) (*target, error) {
	t := &target{}
	var err error
	switch {
	case command != nil && len(command) == 0:
		return nil, spec.BadCall("no command follows --")
	case len(words) > 0 && drafted(c) != "" && command == nil:
		return nil, spec.BadCall("%s is for a command with no spec; write it in %s instead", drafted(c), words[0])
	case len(words) > 0 && !isAssignment(words[0]):
		err = t.openSpec(c, words[0], command)
		words = words[1:]
	case command != nil:
		err = t.openCommand(c, command)
	default:
		return nil, spec.BadCall("which app? usage: %s %s", c.Command.HelpName, c.Command.ArgsUsage)
	}
	if err != nil {
		return nil, err
	}
	if command != nil {
		t.naming = slices.Concat(t.naming, []string{separator}, command)
	}
	t.State.Name = cmp.Or(t.State.Name, t.Spec.Name)
	if err := t.useServer(c); err != nil {
		return nil, err
	}
	cache := t.State.Root.Hashes()
	if state.SwitchedOff() {
		cache = ""
	}
	t.runner.Spec, t.runner.State, t.runner.Hasher = t.Spec, t.State, fingerprint.New(cache)
	t.given, err = t.Spec.ParseGiven(words)
	return t, err
}

func isAssignment(word string) bool {
	name, _, assigns := strings.Cut(word, "=")
	if !assigns || !spec.IsName(name) {
		return false
	}
	_, err := os.Stat(word)
	return err != nil
}

func (t *target) openSpec(c *cli.Context, path string, command []string) (err error) {
	if flag := drafted(c); flag != "" {
		return spec.BadCall("%s is for a command with no spec; write it in %s instead", flag, path)
	}
	t.naming = []string{path}
	needsNoProgram := slices.Contains([]string{"ask", "tell", "import", "export", "runs", "status", "learn", "report", "queue", "cancel", "doctor"}, c.Command.Name)
	if t.Spec, err = spec.Load(path); err != nil {
		// It may be the name of an app that has no spec of the user's.
		if command == nil && (t.openNamed(path) || needsNoProgram && t.openListed(path)) {
			return nil
		}
		return err
	}
	if err := t.Spec.Runnable(); err != nil && !needsNoProgram {
		return err
	}
	if t.State.Root, err = state.For(t.Spec.Dir); err != nil || command == nil {
		return err
	}
	if t.Spec, err = t.Spec.WithCommand(command); err != nil {
		return err
	}
	return t.here()
}

// here makes the program run in the caller's folder.
func (t *target) here() (err error) {
	t.runner.Typed = true
	t.runner.Dir, err = os.Getwd()
	return err
}

func (t *target) openNamed(name string) bool {
	if t.here() != nil {
		return false
	}
	var err error
	if t.State.Root, err = state.For(t.runner.Dir); err == nil {
		t.Spec, err = typed.Shelf{Root: t.State.Root, Dir: t.runner.Dir}.Named(name)
	}
	return err == nil
}

// openListed opens an app of the state folder as it was last used, such as one of the SDK.
func (t *target) openListed(name string) bool {
	root, err := state.For(".")
	if err != nil || name != spec.SafeName(name) {
		return false
	}
	places := []state.App{{Root: root, Name: name}}
	if server, _ := mirror.Named(); server != nil {
		places = append(server.Mirrors(root), places...)
	}
	for _, at := range places {
		if app, err := catalog.Load(at); err == nil && (at.Name == name || app.Spec.Name == name) {
			t.App, t.listed = app, true
			return true
		}
	}
	return false
}

func (t *target) openCommand(c *cli.Context, command []string) (err error) {
	if err = t.here(); err != nil {
		return err
	}
	if t.State.Root, err = state.For(t.runner.Dir); err != nil {
		return err
	}
	shelf := typed.Shelf{Root: t.State.Root, Dir: t.runner.Dir}
	if drafted(c) != "" {
		t.Spec, err = shelf.Save(draftFrom(c, command))
	} else {
		t.Spec, err = shelf.Find(command)
	}
	return err
}

// identify takes the fingerprint and notes the machine.
func (t *target) identify() (err error) {
	if t.listed {
		return nil
	}
	t.Machine = t.runner.Survey()
	t.Spec = t.Spec.Among(t.Spec.DevicesOn(t.given.Inputs, t.runner.Offer))
	t.Fingerprint, err = t.runner.Fingerprint()
	_ = t.runner.Hasher.Save() // without the cache, the next call hashes again
	return err
}

func (t *target) takesNoValues(c *cli.Context) error {
	if len(t.given.Inputs)+len(t.given.Knobs) > 0 || t.given.Seed != 0 {
		return spec.BadCall("%s takes no name=value arguments", c.Command.Name)
	}
	return nil
}

// allInputs gives the inputs of one call, with defaults for those left out.
func (t *target) allInputs() (record.Values, error) {
	inputs, err := t.runner.CompleteInputs(t.given.Inputs, ".", func(spec.Variable) bool { return true })
	for _, v := range t.Spec.Inputs {
		if _, ok := inputs[v.Name]; !ok && err == nil {
			err = spec.BadCall("input %s has no default; give it, as in %s=VALUE (%s)", v.Name, v.Name, v.Range())
		}
	}
	return inputs, err
}

// shorten gives each input that has a trial value that value.
func (t *target) shorten(inputs record.Values) error {
	for _, v := range t.Spec.Inputs {
		if v.Trial == nil {
			continue
		}
		if inputs[v.Name] = *v.Trial; v.Shape == spec.File {
			var err error
			if inputs[v.Name], err = t.runner.FileInput(v, v.Trial.Text, t.Spec.Dir); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *target) learner(c *cli.Context) *learner.Learner {
	if t.server != nil && t.Fingerprint == "" {
		_ = t.identify() // the history does not depend on it
	}
	return &learner.Learner{App: t.App, Server: t.server, Warn: func(message string) { notice(c, "%s", message) }}
}

// session readies the target for a command that makes many runs.
func (t *target) session(c *cli.Context) (*campaign.Session, error) {
	switch {
	case state.SwitchedOff():
		return nil, spec.BadCall("SURTUNE_OFF is set, so nothing would be recorded; unset it to %s", c.Command.Name)
	case len(t.given.Knobs) > 0:
		return nil, spec.BadCall("%s chooses the knobs itself; to hold one still, give it a single value in the spec", c.Command.Name)
	case t.given.Seed != 0:
		return nil, spec.BadCall("%s gives each run its own {{seed}}; use --seed to make them repeatable", c.Command.Name)
	}
	if err := atLeastOne(c, "j"); err != nil {
		return nil, err
	}
	if err := t.identify(); err != nil {
		return nil, err
	}
	if err := cmp.Or(os.MkdirAll(t.State.Journal().Dir, 0o777), catalog.Save(t.App)); err != nil {
		return nil, unusableState(err)
	}
	meter := progress.New(c.App.ErrWriter)
	l := &learner.Learner{App: t.App, Server: t.server, Warn: meter.Notice}
	s := &campaign.Session{App: t.App, Runner: t.runner, Learner: l, Meter: meter, Fleet: fleetOptions(c, t.server, meter.Notice), Seed: seedOf(c)}
	// ask and tell leave the runs to their caller.
	if t.server == nil || c.Command.Name == "ask" || c.Command.Name == "tell" {
		return s, nil
	}
	ctx, ended := interruptible()
	err := s.Connect(ctx, t.given.Inputs)
	t.App = s.App
	return s, ended(err)
}
