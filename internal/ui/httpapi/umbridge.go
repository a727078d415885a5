package httpapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/surtune/surtune/internal/cluster/server"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

func bridgePaths() []string {
	return []string{
		"/Info", "/ModelInfo", "/InputSizes", "/OutputSizes", "/Evaluate", "/Gradient", "/ApplyJacobian", "/ApplyHessian",
	}
}

func (a *api) bridge(routes *http.ServeMux) {
	routes.Handle("GET /Info", handle(a.info))
	routes.Handle("POST /ModelInfo", handle(a.modelInfo))
	routes.Handle("POST /InputSizes", handle(a.inputSizes))
	routes.Handle("POST /OutputSizes", handle(a.outputSizes))
	routes.Handle("POST /Evaluate", handle(a.evaluate))
	routes.Handle("POST /Gradient", handle(a.bridgeGradient))
	routes.Handle("POST /ApplyJacobian", handle(a.applyJacobian))
	routes.Handle("POST /ApplyHessian", handle(a.applyHessian))
}

// model is an app as UM-Bridge sees it: one vector in, and one out.
type model struct {
	server.App
	vector  [][]*float64 // of the request; JavaScript and R write NaN as null
	inputs  []spec.Variable
	fixed   record.Values
	outputs []spec.Output
	exact   bool
	direction
}

// The keys of a request's config that name no input or knob.
const (
	exactKey   = "exact"
	outputsKey = "outputs"
)

// model reads a request. The input vector holds the numeric inputs that config does not set.
func (a *api) model(r *http.Request) (m model, err error) {
	request, err := body[struct {
		Name   string          `json:"name"`
		Input  [][]*float64    `json:"input"`
		Config json.RawMessage `json:"config"`
		direction
	}](r)
	if err != nil {
		return m, err
	}
	m.App, err = a.app(r, request.Name, http.StatusBadRequest)
	if err != nil {
		return m, err
	}
	m.vector, m.direction, m.fixed = request.Input, request.direction, record.Values{}
	m.outputs = m.Spec.ToleratedOutputs()
	if len(m.outputs) == 0 {
		m.outputs = m.Spec.Outputs
	}
	// R writes an empty config as [].
	var config map[string]json.RawMessage
	if text := string(request.Config); text != "" && text != "[]" && json.Unmarshal(request.Config, &config) != nil {
		return m, badInput("config must be an object")
	}
	for key, raw := range config {
		if err := m.configure(key, raw); err != nil {
			return m, badInput("config %s: %v", key, err)
		}
	}
	for _, v := range m.Spec.Inputs {
		numeric := v.Numeric() || v.Shape == spec.Free && (v.Default == nil || v.Default.Kind == record.KindNumber)
		if _, fixed := m.fixed[v.Name]; numeric && !fixed {
			m.inputs = append(m.inputs, v)
		}
	}
	return m, nil
}

func (m *model) configure(key string, raw json.RawMessage) error {
	switch {
	case m.Spec.Input(key) != nil || m.Spec.Knob(key) != nil || key == spec.Seed:
		var value record.Value
		err := json.Unmarshal(raw, &value)
		m.fixed[key] = value
		return err
	case key == exactKey:
		return json.Unmarshal(raw, &m.exact)
	case key != outputsKey:
		return fmt.Errorf("no such key; %s",
			text.Suggest(key, append(spec.Names(slices.Concat(m.Spec.Inputs, m.Spec.Knobs)), exactKey, outputsKey)))
	}
	var names []string
	if err := json.Unmarshal(raw, &names); err != nil {
		return err
	}
	m.outputs = nil
	for _, name := range names {
		i := slices.IndexFunc(m.Spec.Outputs, func(o spec.Output) bool { return o.Name == name })
		if i < 0 {
			return fmt.Errorf("%s has no output %q", m.Name, name)
		}
		m.outputs = append(m.outputs, m.Spec.Outputs[i])
	}
	return nil
}

type bridgeInfo struct {
	Version json.Number `json:"protocolVersion"`
	Models  []string    `json:"models"`
}

func (a *api) info(_ *reply, r *http.Request) (bridgeInfo, error) {
	apps, err := a.Apps(a.caller(r))
	info := bridgeInfo{Version: "1.0", Models: []string{}}
	for _, app := range apps {
		info.Models = append(info.Models, app.Name)
	}
	return info, err
}

type bridgeSupport struct {
	Support struct{ Evaluate, Gradient, ApplyJacobian, ApplyHessian bool } `json:"support"`
}

func (a *api) modelInfo(_ *reply, r *http.Request) (s bridgeSupport, err error) {
	_, err = a.model(r)
	s.Support.Evaluate, s.Support.Gradient, s.Support.ApplyJacobian = true, true, true
	return s, err
}

type bridgeSizes struct {
	Input  []int `json:"inputSizes,omitempty"`
	Output []int `json:"outputSizes,omitempty"`
}

func (a *api) inputSizes(_ *reply, r *http.Request) (bridgeSizes, error) {
	m, err := a.model(r)
	return bridgeSizes{Input: []int{len(m.inputs)}}, err
}

func (a *api) outputSizes(_ *reply, r *http.Request) (bridgeSizes, error) {
	m, err := a.model(r)
	if err != nil {
		return bridgeSizes{}, err
	}

	total, latest := 0, m.Latest().Outputs
	for _, o := range m.outputs {
		if len(latest[o.Name]) == 0 && o.Rule.GivesField() {
			return bridgeSizes{}, fmt.Errorf("the length of %s is not known before the first valid run; "+
				"make one with `surtune submit`", o.Name)
		}
		total += max(len(latest[o.Name]), 1)
	}
	return bridgeSizes{Output: []int{total}}, nil
}

// evaluation may have no further key, so the headers say where the numbers are from.
type evaluation struct {
	Output [][]float64 `json:"output"`
}

// call gives the call that a request's vector stands for.
func (m model) call() (engine.Call, error) {
	if len(m.vector) != 1 || len(m.vector[0]) != len(m.inputs) {
		return engine.Call{}, badInput("the input must be one vector of %d numbers: %v", len(m.inputs), spec.Names(m.inputs))
	}
	values := maps.Clone(m.fixed)
	for i, v := range m.inputs {
		if m.vector[0][i] == nil {
			return engine.Call{}, badInput("input %s is null; give a number", v.Name)
		}
		values[v.Name] = record.Number(*m.vector[0][i])
	}

	// A surrogate gives only the outputs that have a tolerance.
	exact := m.exact || slices.ContainsFunc(m.outputs, func(o spec.Output) bool { return o.Tolerance.Amount == 0 })
	return callOf(m.Spec, values, exact)
}

func (m model) outputVector(run record.Run) []float64 {
	vector := []float64{}
	for _, o := range m.outputs {
		vector = append(vector, run.Outputs[o.Name]...)
	}
	return vector
}

func (out *reply) label(id record.ID, source record.Source) {
	if id != "" {
		out.Set("Surtune-Run", string(id))
		out.Set("Surtune-Source", string(source))
	}
}

func (a *api) evaluate(out *reply, r *http.Request) (e evaluation, err error) {
	m, err := a.model(r)
	if err != nil {
		return e, err
	}
	call, err := m.call()
	if err != nil {
		return e, err
	}

	run, err := a.validRun(r.Context(), m.App, call)
	out.label(run.ID, run.Source)
	return evaluation{Output: [][]float64{m.outputVector(run)}}, err
}
