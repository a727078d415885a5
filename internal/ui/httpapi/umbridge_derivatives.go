package httpapi

import (
	"net/http"

	"gonum.org/v1/gonum/floats"
)

// direction is what a request for a derivative adds to one for a value.
type direction struct {
	// OutWrt and InWrt pick among a model's vectors, of which an app has one each way.
	OutWrt int `json:"outWrt"`
	InWrt  int `json:"inWrt"`
	// Sens weighs the outputs of a gradient, and Vec the inputs of a Jacobian.
	Sens []float64 `json:"sens"`
	Vec  []float64 `json:"vec"`
}

type derivative struct {
	Output []float64 `json:"output"`
}

// jacobianOf gives a row for each number of the input vector, and the length of the output vector.
func (a *api) jacobianOf(out *reply, r *http.Request, m model) (rows [][]float64, width int, err error) {
	if m.OutWrt != 0 || m.InWrt != 0 {
		return nil, 0, badInput("outWrt and inWrt must be 0, since there is one vector in and one out")
	}
	call, err := m.call()
	if err != nil {
		return nil, 0, err
	}

	g, err := a.differentiate(r.Context(), m.App, call, m.inputs)
	out.label(g.Run.ID, g.Source)
	return g.jacobian(m.inputs, m.outputs), len(m.outputVector(g.Run)), err
}

func (a *api) bridgeGradient(out *reply, r *http.Request) (d derivative, err error) {
	m, err := a.model(r)
	if err != nil {
		return d, err
	}
	if len(m.Sens) < len(m.outputs) { // a field's length shows only in the run
		return d, badInput("sens must have a number for each value of the output vector")
	}
	rows, width, err := a.jacobianOf(out, r, m)
	if err != nil {
		return d, err
	}
	if len(m.Sens) != width {
		return d, badInput("sens must have %d numbers, as the output vector does", width)
	}

	d.Output = make([]float64, len(rows))
	for i, row := range rows {
		d.Output[i] = floats.Dot(row, m.Sens)
	}
	return d, nil
}

func (a *api) applyJacobian(out *reply, r *http.Request) (d derivative, err error) {
	m, err := a.model(r)
	if err != nil {
		return d, err
	}
	if len(m.Vec) != len(m.inputs) {
		return d, badInput("vec must have %d numbers, as the input vector does", len(m.inputs))
	}
	rows, width, err := a.jacobianOf(out, r, m)
	if err != nil {
		return d, err
	}

	d.Output = make([]float64, width)
	for i, row := range rows {
		floats.AddScaled(d.Output, m.Vec[i], row)
	}
	return d, nil
}

func (a *api) applyHessian(_ *reply, r *http.Request) (d derivative, err error) {
	if _, err := a.model(r); err != nil {
		return d, err
	}
	return d, &failure{http.StatusBadRequest, "UnsupportedFeature", "ApplyHessian is not supported; use Gradient"}
}
