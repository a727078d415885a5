package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/surtune/surtune/internal/runner/launcher"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/filestore"
	"github.com/surtune/surtune/internal/store/record"
)

// setupResult is what a set-up step did to the run's folder.
type setupResult struct {
	Written record.StoredFiles `json:"written"`
	Removed []string           `json:"removed"`
}

// setUp makes one set-up step, or puts its stored result in its place.
func (a *attempt) setUp(ctx context.Context, command spec.Command) error {
	began := time.Now()
	defer func() { a.Run.SetupSeconds += time.Since(began).Seconds() }()

	if command.Reuse == nil || a.Dir != "" || a.Traceless {
		return a.runSetupCommand(ctx, command)
	}
	before, err := a.contents(func(string) bool { return true })
	entry := filestore.Entry[setupResult]{Store: a.Files()}
	if err == nil {
		entry.Key, err = a.setupKey(command, before)
	}
	if err != nil {
		a.warnNotReused(command, err)
		return a.runSetupCommand(ctx, command)
	}

	if result, found := entry.Load(ctx); found && a.applySetup(ctx, result) == nil {
		return nil
	}
	if err := a.runSetupCommand(ctx, command); err != nil || a.Run.Status != "" || a.warned != 0 {
		return err
	}
	if err := a.storeSetup(ctx, entry, *command.Reuse, before); err != nil {
		a.warnNotReused(command, err)
	}
	return nil
}

func (a *attempt) warnNotReused(command spec.Command, err error) {
	a.warnf("the set-up step on line %d cannot be reused: %v", command.Line, err)
}

func mayRead(reuse spec.Reuse, name string) bool {
	return len(reuse.Reads) == 0 || spec.Covers(reuse.Reads, name)
}

// setupKey sums up all that a step may read.
func (a *attempt) setupKey(command spec.Command, folder contents) (string, error) {
	for _, entry := range command.Reuse.Reads {
		if len(find(a.dir, entry.Text)) == 0 {
			return "", fmt.Errorf("`reuse` lists %s, which is not in the run's folder", entry.Text)
		}
	}
	in, err := expand(a.Spec, nil, command, a.at, a.dir)
	if err != nil {
		return "", err
	}
	resolved, err := expand(a.Spec, a.deck, command, a.at, a.dir)
	if err != nil {
		return "", err
	}
	lines, err := a.outsideFiles(in.args, resolved.stdin)
	if err != nil {
		return "", err
	}

	named := a.namedBy(resolved)
	for name, content := range folder {
		if mayRead(*command.Reuse, name) || spec.Covers(named, name) {
			lines = append(lines, fmt.Sprintf("file %q %s", name, content))
		}
	}
	for _, setting := range a.env {
		if name, _, _ := strings.Cut(setting, "="); !a.ofSession(name) {
			lines = append(lines, "variable "+setting)
		}
	}
	for name, value := range a.Run.Inputs {
		if value.File != nil {
			lines = append(lines, "input "+name+" "+value.Key())
		}
	}

	slices.Sort(lines)
	step := fmt.Sprintf("%q %q %q %s", in.args, strings.TrimPrefix(in.stdin, a.dir), command, a.Run.Machine.Kind)
	return "setup " + spec.Digest(append(lines, step)...), nil
}

// namedBy gives what a step's words name in the run's folder, which it reads whether `reuse` lists it or not.
func (a *attempt) namedBy(in invocation) (named []spec.Entry) {
	words := []string{strings.TrimPrefix(in.stdin, a.dir+"/")}
	for _, word := range in.args {
		words = append(append(words, word), tokens(word)...)
	}

	for _, word := range words {
		if isFile(filepath.Join(a.dir, word)) {
			named = append(named, spec.Entry{Text: word})
		}
	}
	return named
}

// outsideFiles identifies what a step may read outside the run's folder: what
// the fingerprint covers, what the step's words name, and what scripts name.
func (a *attempt) outsideFiles(words []string, stdin string) ([]string, error) {
	coverage, err := a.Coverage()
	if err != nil {
		return nil, err
	}

	f := &hashInputs{finder: a.finder(), sums: map[string]string{}, texts: map[string]bool{}, allFolders: true}
	for i, word := range words {
		f.addReferences(f.references(specText{program: i == 0}, word))
	}
	if stdin != "" && !within(a.dir, stdin) {
		f.addContent("stdin", stdin)
	}
	for _, path := range coverage.Missed() {
		f.addContent("named "+filepath.Base(path), path)
	}

	if len(f.skipped) > 0 {
		return nil, fmt.Errorf("a change in %s would go unseen; list what it reads there under `files:`", f.skipped[0])
	}
	return append(f.lines, coverage.Fingerprint), nil
}

// ofSession reports whether a variable tells only of the shell, terminal or batch job that made the call.
func (a *attempt) ofSession(name string) bool {
	if a.setsVariable(name) {
		return false
	}

	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return launcher.Sets(name) || ofMachine(name) && name != "PATH" && name != "LD_LIBRARY_PATH" ||
		slices.Contains([]string{"PWD", "OLDPWD", "SHLVL", "_", "DISPLAY", "WINDOWID", "STY", "JOB_ID"}, name) ||
		slices.ContainsFunc([]string{"TERM", "TMUX", "SSH_", "XDG_SESSION_", "DBUS_"}, hasPrefix)
}

func (a *attempt) applySetup(ctx context.Context, result setupResult) error {
	if err := a.Files().Restore(ctx, result.Written, a.dir); err != nil {
		return err
	}

	root, err := os.OpenRoot(a.dir)
	if err != nil {
		return err
	}
	for _, name := range result.Removed {
		err = errors.Join(err, root.RemoveAll(name))
	}
	return errors.Join(err, root.Close())
}

func (a *attempt) storeSetup(
	ctx context.Context, entry filestore.Entry[setupResult], reuse spec.Reuse, before contents,
) error {
	result, err := a.changesSince(before)
	if err == nil {
		err = a.reusable(result, reuse, before)
	}
	if err != nil {
		return err
	}

	result.Written, err = entry.Store.SaveListed(a.dir, result.Written)
	if err == nil {
		err = entry.Store.Send(ctx, result.Written)
	}
	if err != nil {
		return err
	}
	return entry.Save(ctx, result)
}

func (a *attempt) changesSince(before contents) (result setupResult, err error) {
	files, err := filestore.List(record.SetupFile, a.dir, []string{"."})
	if err != nil {
		return result, err
	}

	gone := maps.Clone(before)
	for _, f := range files[1:] { // the first is the folder itself
		content, err := a.identify(f)
		if err != nil {
			return result, err
		}
		if content != before[f.Name] {
			result.Written = append(result.Written, f)
		}
		delete(gone, f.Name)
	}
	result.Removed = slices.Sorted(maps.Keys(gone))
	return result, nil
}

// reusable says why a result would be wrong in another run, if it would.
func (a *attempt) reusable(result setupResult, reuse spec.Reuse, before contents) error {
	for _, f := range result.Written {
		switch {
		case before[f.Name] != "" && !mayRead(reuse, f.Name):
			return fmt.Errorf("it changes %s; add that to `reuse`", f.Name)
		case filepath.IsAbs(f.Link) && within(a.dir, f.Link):
			return fmt.Errorf("its link %s holds the path of the run's folder; make it a relative one", f.Name)
		}
	}
	return nil
}
