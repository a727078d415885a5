package main

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"text/tabwriter"

	"github.com/surtune/surtune/internal/format/table"
	"github.com/surtune/surtune/internal/planning/dag"
	"github.com/surtune/surtune/internal/planning/generate"
	"github.com/surtune/surtune/internal/planning/graphfile"
)

// choleskyCase is a row of the reference makespans.
type choleskyCase struct {
	name    string
	problem *dag.Problem
	cell    map[string]float64 // by column
}

func (e env) workflowTable(name string) (*table.Table, error) {
	path, err := e.dataFile("workflows/" + name)
	if err != nil {
		return nil, err
	}
	return table.Read(path)
}

func choleskyCases(e env) ([]choleskyCase, error) {
	reference, err := e.workflowTable("reference-makespans.csv")
	if err != nil {
		return nil, err
	}
	kernels, err := e.workflowTable("cholesky-kernel-times.csv")
	if err != nil {
		return nil, err
	}
	var cases []choleskyCase
	for row := range reference.Rows {
		c := choleskyCase{cell: map[string]float64{}}
		for column, name := range reference.Columns {
			c.cell[name], err = reference.Number(row, column)
			if err != nil {
				return nil, err
			}
		}
		size, tiles, m := int(c.cell["tile_size"]), int(c.cell["tiles"]), generate.Machine{
			CPUs: int(c.cell["cpus"]), GPUs: int(c.cell["gpus"]),
		}
		times, err := graphfile.Times(kernels, size)
		if err != nil {
			return nil, err
		}
		c.problem, err = dag.NewProblem(generate.Cholesky(tiles, m, times))
		if err != nil {
			return nil, err
		}
		c.name = fmt.Sprintf("%d tiles of %d, %d+%d", tiles, size, m.CPUs, m.GPUs)
		cases = append(cases, c)
	}
	return cases, nil
}

func policyNamed(name string) dag.Policy {
	policy, _ := dag.Named(name, dag.Options{})
	return policy
}

func makespanBy(name string, p *dag.Problem) float64 { return policyNamed(name).Plan(p).Makespan() }

func percentBelow(makespan, baseline float64) float64 { return 100 * (1 - makespan/baseline) }

// benchPlanExact compares the simulator with published and recorded results, and fails if any differs.
func benchPlanExact(e env) error {
	var faults []error
	agrees := func(what string, got, want float64) int {
		if math.Abs(got-want) <= 0.00051 { // the tables have three decimals
			return 1
		}
		faults = append(faults, fmt.Errorf("%s is %.4f, not %.3f", what, got, want))
		return 0
	}
	for _, paper := range []struct {
		file, policy string
		makespan     float64
	}{{"heft", "heft", 80}, {"peft", "heft", 133}, {"peft", "peft", 122}} {
		p, err := e.workflowGraph(paper.file+"-paper-example.json", 0)
		if err != nil {
			return err
		}
		got := makespanBy(paper.policy, p)
		agrees(paper.policy+" on a paper's example", got, paper.makespan)
		fmt.Fprintf(e.out, "%s on the example of the %s paper: %g (published: %g)\n", paper.policy, paper.file, got,
			paper.makespan)
	}
	cases, err := choleskyCases(e)
	if err != nil {
		return err
	}
	columns, equal := []string{"heft_wm", "heft", "peft", "path_bound", "area_bound"}, make([]int, 5)
	for _, c := range cases {
		p, bounds := c.problem, c.problem.Bounds()
		for i, got := range []float64{
			makespanBy("heft-wm", p), makespanBy("heft", p), makespanBy("peft", p), bounds.Path, bounds.Area,
		} {
			equal[i] += agrees(columns[i]+" of "+c.name, got, c.cell[columns[i]])
		}
	}
	for i, column := range columns {
		fmt.Fprintf(e.out, "%s: %d of %d equal\n", column, equal[i], len(cases))
	}
	records, err := recordCases(e)
	if err != nil {
		return err
	}
	same := 0
	for _, r := range records {
		same += agrees("heft on "+r.name, makespanBy("heft", r.problem), r.heft)
	}
	fmt.Fprintf(e.out, "heft on WfFormat records: %d of %d equal\n", same, len(records))
	return errors.Join(faults...)
}

// benchPlan compares learned and best with HEFT on tiled Cholesky.
func benchPlan(e env) error {
	cases, err := choleskyCases(e)
	if err != nil {
		return err
	}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "% below HEFT\tlearned\tlearned or HEFT\tbest\tbest's CPU s")
	var learned, guarded, best, slowest float64
	for _, c := range cases {
		var b float64
		l := percentBelow(makespanBy("learned", c.problem), c.cell["heft"])
		seconds := cpuTime(func() { b = percentBelow(makespanBy("best", c.problem), c.cell["heft"]) }).Seconds()
		fmt.Fprintf(w, "%s\t%.1f\t%.1f\t%.1f\t%.2f\n", c.name, l, max(l, 0), b, seconds)
		learned, guarded, best, slowest = learned+l, guarded+max(l, 0), best+b, max(slowest, seconds)
	}
	n := float64(len(cases))
	fmt.Fprintf(w, "mean\t%.2f\t%.2f\t%.2f\tat most %.2f\n", learned/n, guarded/n,
		best/n, slowest)
	return w.Flush()
}

// benchPlanNoise compares live decisions with HEFT's fixed plan, under the same noise.
func benchPlanNoise(e env) error {
	cases, err := choleskyCases(e)
	if err != nil {
		return err
	}
	w := tabwriter.NewWriter(e.out, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "% below HEFT replayed, 30% noise")
	for _, name := range dag.Names() {
		fmt.Fprint(w, "\t", name)
	}
	totals, counted := make([]float64, len(dag.Names())), 0.0
	for _, c := range cases {
		if c.cell["tiles"] < 15 {
			continue
		}
		counted++
		p, plan := c.problem, dag.HEFT.Plan(c.problem)
		fmt.Fprint(w, "\n", c.name)
		for i, name := range dag.Names() {
			var live, fixed float64
			for seed := range e.seeds {
				noise := dag.NewNoise(len(p.Tasks), 0.3, rand.New(rand.NewPCG(uint64(seed), 11)))
				live, fixed = live+dag.Simulate(p, policyNamed(name), noise).Makespan(), fixed+dag.Replay(p, plan, noise).Makespan()
			}
			totals[i] += percentBelow(live, fixed)
			fmt.Fprintf(w, "\t%.1f", percentBelow(live, fixed))
		}
	}
	fmt.Fprint(w, "\nmean")
	for _, total := range totals {
		fmt.Fprintf(w, "\t%.2f", total/counted)
	}
	fmt.Fprintln(w)
	return w.Flush()
}
