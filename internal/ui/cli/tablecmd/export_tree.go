package tablecmd

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/format/human"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/index"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/study/knobtree"
	"github.com/surtune/surtune/internal/ui/cli/command"
	"github.com/surtune/surtune/internal/ui/render"
)

func isTree(data []byte) bool {
	first, _, _ := bytes.Cut(data, []byte("\n"))
	return bytes.Contains(first, []byte(knobtree.Mark))
}

// exportTree gives the function that writes the choice of knobs as a decision tree, in some language.
func exportTree(language func(*knobtree.Tree) string) func(c *cli.Context, path string) error {
	return func(c *cli.Context, path string) error {
		if path == "" && c.Bool("json") {
			return spec.BadCall("--json reports on a tree that goes to a file; give -o FILE")
		}
		if err := command.CheckOverwrite(path, isTree); err != nil {
			return err
		}
		tree, fidelity, err := growTree(c)
		if err != nil {
			return err
		}

		if path == "" {
			render.Notice(c, "%s", describeFidelity(fidelity))
			_, err = fmt.Fprint(c.App.Writer, language(tree))
			return err
		}
		if err := atomicfile.Write(path, []byte(language(tree))); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, err)
		}
		if c.Bool("json") {
			return render.JSON(c, fidelity)
		}
		_, err = fmt.Fprintf(c.App.Writer, "wrote %s: %s\n", path, describeFidelity(fidelity))
		return err
	}
}

func growTree(c *cli.Context) (_ *knobtree.Tree, none knobtree.Fidelity, _ error) {
	t, err := command.OpenTarget(c)
	switch {
	case err != nil:
		return nil, none, err
	case len(t.Spec.Knobs) == 0:
		return nil, none, t.Spec.Errorf(0, "there are no knobs for a tree to choose; add `knobs:`, and tune them")
	case len(t.Given.Knobs) > 0:
		return nil, none, spec.BadCall("the tree chooses every knob; name=value may only hold an input still")
	}

	pinned, err := t.Runner.CompleteInputs(t.Given.Inputs, ".", func(spec.Variable) bool { return false })
	if err != nil {
		return nil, none, err
	}
	if err := t.Identify(); err != nil {
		return nil, none, err
	}
	runs, err := t.Learner(c).Runs(index.Query{})
	if err != nil {
		return nil, none, err
	}

	runs = slices.DeleteFunc(runs, record.Run.IsMark)
	if len(runs) == 0 {
		return nil, none, fmt.Errorf("%s has no runs, so a tree would only give the defaults; run `surtune tune` first",
			t.Spec.Name)
	}
	return knobtree.Grow(t.App, runs, pinned)
}

func describeFidelity(f knobtree.Fidelity) string {
	leaves := fmt.Sprint(f.Leaves, " leaves")
	if f.Leaves == 1 {
		leaves = "1 leaf"
	}

	text := fmt.Sprintf("a tree of %s, which chooses as surtune does at %.1f%% of %s; "+
		"against that it is predicted to lose %.2f%% on average and %.1f%% at worst",
		leaves, 100*f.Agreement, human.Count(f.Points, "random input"), 100*f.MeanLoss, 100*f.WorstLoss)
	if f.Unrated > 0 {
		text += fmt.Sprintf("; at %.2f%% the loss is unknown", 100*f.Unrated)
	}
	if f.Barred > 0 {
		text += fmt.Sprintf("; at %.2f%% `where:` bars its choice, so check that in your code", 100*f.Barred)
	}
	return text
}
