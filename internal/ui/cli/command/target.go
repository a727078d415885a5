package command

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/cluster/replica"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/engine/adhoc"
	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/engine/current"
	"github.com/surtune/surtune/internal/engine/learner"
	"github.com/surtune/surtune/internal/format/progress"
	"github.com/surtune/surtune/internal/runner"
	"github.com/surtune/surtune/internal/runner/fingerprint"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/internal/study/campaign"
	"github.com/surtune/surtune/internal/study/campaign/queued"
	"github.com/surtune/surtune/internal/ui/render"
)

// Target is the app that a command line names, and the values that it gives.
type Target struct {
	engine.App
	Runner runner.Runner
	Given  spec.Given
	// naming holds the arguments that name the same app to another command.
	naming []string
	// Listed says that the app was opened from the catalog, with no program at hand.
	Listed bool
	Server *replica.Server // nil if there is none
	notice func(message string)
}

// OpenTarget reads `[SPEC] [name=value]... [-- COMMAND...]`.
func OpenTarget(c *cli.Context) (*Target, error) {
	words, command := Arguments(c)
	return OpenWords(c, words, command)
}

// OpenWords is OpenTarget for a command that has taken out arguments of its own.
func OpenWords(c *cli.Context, words, command []string) (*Target, error) {
	t := &Target{notice: func(message string) { render.Notice(c, "%s", message) }}
	var err error
	switch {
	case command != nil && len(command) == 0:
		return nil, spec.BadCall("no command follows --")
	case len(words) > 0 && Drafted(c) != "" && command == nil:
		return nil, spec.BadCall("%s is for a command with no spec; write it in %s instead", Drafted(c), words[0])
	case len(words) > 0 && !IsAssignment(words[0]):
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
	if statedir.SwitchedOff() {
		cache = ""
	}
	t.Runner.Spec, t.Runner.State, t.Runner.Hasher = t.Spec, t.State, fingerprint.New(cache)
	t.Runner.Waiting = func(message string) { render.Notice(c, "%s", message) }
	t.Given, err = t.Spec.ParseGiven(words)
	return t, err
}

// IsAssignment reports whether a word is name=value, and not the name of a file.
func IsAssignment(word string) bool {
	name, _, assigns := strings.Cut(word, "=")
	if !assigns || !spec.IsName(name) {
		return false
	}
	_, err := os.Stat(word)
	return err != nil
}

func (t *Target) openSpec(c *cli.Context, path string, command []string) (err error) {
	if flag := Drafted(c); flag != "" {
		return spec.BadCall("%s is for a command with no spec; write it in %s instead", flag, path)
	}
	t.naming = []string{path}
	needsNoProgram := slices.Contains([]string{
		"ask", "tell", "import", "export", "runs", "status", "learn", "report", "queue", "cancel", "doctor", "predict",
	}, c.Command.Name)
	t.Spec, err = spec.Load(path)
	if err != nil {
		// It may be the name of an app that has no spec of the user's.
		if command == nil && (t.openNamed(path) || needsNoProgram && t.openListed(path)) {
			return nil
		}
		return err
	}
	if err := t.Spec.Runnable(); err != nil && !needsNoProgram {
		return err
	}
	t.State.Root, err = statedir.For(t.Spec.Dir)
	if err != nil || command == nil {
		return err
	}
	t.Spec, err = t.Spec.WithCommand(command)
	if err != nil {
		return err
	}
	return t.here()
}

// here makes the program run in the caller's folder.
func (t *Target) here() (err error) {
	t.Runner.Typed = true
	t.Runner.Dir, err = os.Getwd()
	return err
}

func (t *Target) openNamed(name string) bool {
	if t.here() != nil {
		return false
	}
	var err error
	t.State.Root, err = statedir.For(t.Runner.Dir)
	if err == nil {
		t.Spec, err = adhoc.SpecCache{Root: t.State.Root, Dir: t.Runner.Dir}.Named(name)
	}
	return err == nil
}

// openListed opens an app of the state folder as it was last used, such as one of the SDK.
func (t *Target) openListed(name string) bool {
	root, err := statedir.For(".")
	if err != nil || name != spec.SafeName(name) {
		return false
	}
	places := []statedir.App{{Root: root, Name: name}}
	if server, _ := replica.Named(); server != nil {
		places = append(server.Replicates(root), places...)
	}
	for _, at := range places {
		if app, err := catalog.Load(at); err == nil && (at.Name == name || app.Spec.Name == name) {
			t.App, t.Listed = app, true
			return true
		}
	}
	return false
}

func (t *Target) openCommand(c *cli.Context, command []string) (err error) {
	err = t.here()
	if err != nil {
		return err
	}
	t.State.Root, err = statedir.For(t.Runner.Dir)
	if err != nil {
		return err
	}
	shelf := adhoc.SpecCache{Root: t.State.Root, Dir: t.Runner.Dir}
	if Drafted(c) != "" {
		t.Spec, err = shelf.Save(DraftFrom(c, command))
	} else {
		t.Spec, err = shelf.Find(command)
	}
	return err
}

// Identify takes the fingerprint and notes the machine.
func (t *Target) Identify() error {
	if t.Listed {
		return nil
	}
	err := current.Identify(&t.App, &t.Runner, t.Given.Inputs, t.notice)
	_ = t.Runner.Hasher.Save() // without the cache, the next call hashes again
	return err
}

// TakesNoValues refuses name=value arguments.
func (t *Target) TakesNoValues(c *cli.Context) error {
	if len(t.Given.Inputs)+len(t.Given.Knobs) > 0 || t.Given.Seed != 0 {
		return spec.BadCall("%s takes no name=value arguments", c.Command.Name)
	}
	return nil
}

// AllInputs gives the inputs of one call, with defaults for those left out.
func (t *Target) AllInputs() (record.Values, error) {
	inputs, err := t.Runner.CompleteInputs(t.Given.Inputs, ".", func(spec.Variable) bool { return true })
	for _, v := range t.Spec.Inputs {
		if _, ok := inputs[v.Name]; !ok && err == nil {
			err = spec.BadCall("input %s has no default; give it, as in %s=VALUE (%s)", v.Name, v.Name, v.Range())
		}
	}
	return inputs, err
}

// Shorten gives each input that has a trial value that value.
func (t *Target) Shorten(inputs record.Values) error {
	for _, v := range t.Spec.Inputs {
		if v.Trial == nil {
			continue
		}
		inputs[v.Name] = *v.Trial
		if v.Shape == spec.File {
			var err error
			inputs[v.Name], err = t.Runner.FileInput(v, v.Trial.Text, t.Spec.Dir)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Learner gives a learner of the target, whose warnings go to stderr.
func (t *Target) Learner(c *cli.Context) *learner.Learner {
	if t.Server != nil && t.Fingerprint == "" {
		_ = t.Identify() // the history does not depend on it
	}
	return t.newLearner(func(message string) { render.Notice(c, "%s", message) })
}

func (t *Target) newLearner(warn func(string)) *learner.Learner {
	l := &learner.Learner{App: t.App, Warn: warn}
	if t.Server != nil { // a nil pointer would make an interface that is not nil
		l.Server = t.Server
	}
	return l
}

// Session readies the target for a command that makes many runs.
func (t *Target) Session(c *cli.Context) (*campaign.Session, error) {
	switch {
	case statedir.SwitchedOff():
		return nil, spec.BadCall("SURTUNE_OFF is set, so nothing would be recorded; unset it to %s", c.Command.Name)
	case len(t.Given.Knobs) > 0:
		return nil, spec.BadCall("%s chooses the knobs itself; to hold one still, give it a single value in the spec",
			c.Command.Name)
	case t.Given.Seed != 0:
		return nil, spec.BadCall("%s gives each run its own {{seed}}; use --seed to make them repeatable", c.Command.Name)
	}
	if err := AtLeastOne(c, "j"); err != nil {
		return nil, err
	}
	if err := t.Identify(); err != nil {
		return nil, err
	}
	if err := cmp.Or(atomicfile.MkdirShared(t.State.Journal().Dir), catalog.Save(t.App)); err != nil {
		return nil, UnusableState(err)
	}

	// ask and tell leave the runs to their caller.
	makesRuns := c.Command.Name != "ask" && c.Command.Name != "tell"
	meter := progress.New(c.App.ErrWriter)
	if makesRuns {
		if err := t.Runner.RefuseRanks(); err != nil {
			return nil, err
		}
		t.Runner.Waiting = meter.Notice
		t.repeatStdin(meter.Notice)
		t.Stdin = t.Runner.Stdin.Digest()
	}
	s := &campaign.Session{App: t.App, Meter: meter, Seed: SeedOf(c)}
	options := ClientOptions(c, t.Server, meter.Notice)
	if t.Server == nil || !makesRuns {
		queued.Local(s, t.Runner, t.newLearner(meter.Notice), options)
		return s, nil
	}
	ctx, ended := Interruptible()
	err := queued.Connect(ctx, s, t.Runner, options, t.Given.Inputs)
	t.App, s.Announce = s.App, t.Server.AnnounceTuning
	return s, ended(err)
}
