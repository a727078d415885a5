package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/server"
	"github.com/surtune/surtune/internal/engine"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/record"
)

// listedJobs is the most waiting jobs that the queue's route gives.
const listedJobs = 1000

type appInfo struct {
	Name    string       `json:"name"`
	Inputs  []inputInfo  `json:"inputs"`
	Knobs   []inputInfo  `json:"knobs"`
	Outputs []outputInfo `json:"outputs"`
}

type inputInfo struct {
	Name    string         `json:"name"`
	Min     *float64       `json:"min,omitempty"`
	Max     *float64       `json:"max,omitempty"`
	Integer bool           `json:"integer,omitempty"`
	Choices []record.Value `json:"choices,omitempty"`
	Default *record.Value  `json:"default,omitempty"`
}

type outputInfo struct {
	Name      string `json:"name"`
	Tolerance string `json:"tolerance,omitempty"`
}

func describe(variables []spec.Variable) []inputInfo {
	infos := []inputInfo{}
	for _, v := range variables {
		info := inputInfo{Name: v.Name, Integer: v.Shape == spec.Integer, Choices: v.Choices, Default: v.Default}
		if v.Shape == spec.Real || v.Shape == spec.Integer {
			info.Min, info.Max = &v.Min, &v.Max
		}
		infos = append(infos, info)
	}
	return infos
}

type appList struct {
	Apps []appInfo `json:"apps"`
}

func (a *api) listApps(_ *reply, r *http.Request) (appList, error) {
	apps, err := a.Apps(a.caller(r))
	list := appList{Apps: []appInfo{}}
	for _, app := range apps {
		info := appInfo{
			Name:    app.Name,
			Inputs:  describe(app.Spec.Inputs),
			Knobs:   describe(app.Spec.Knobs),
			Outputs: []outputInfo{},
		}
		for _, o := range app.Spec.Outputs {
			info.Outputs = append(info.Outputs, outputInfo{Name: o.Name})
			if o.Tolerance.Amount > 0 {
				info.Outputs[len(info.Outputs)-1].Tolerance = o.Tolerance.String()
			}
		}
		list.Apps = append(list.Apps, info)
	}
	return list, err
}

type callRequest struct {
	Inputs record.Values `json:"inputs"`
	Knobs  record.Values `json:"knobs"`
	Exact  bool          `json:"exact"`
	// Detach asks for a reply as soon as a real run is in the queue.
	Detach bool `json:"detach"`
}

// progress is a run, or else a job that has not yet given one.
type progress struct {
	run *record.Run
	job protocol.JobStatus
}

func (p progress) MarshalJSON() ([]byte, error) {
	if p.run != nil {
		return json.Marshal(p.run)
	}
	return json.Marshal(p.job)
}

// checkedCall is a request that suits its app.
type checkedCall struct {
	engine.Call
	detach bool
}

// checkCall reads the JSON of one call, which may be empty.
func checkCall(s *spec.Spec, content []byte) (checkedCall, error) {
	var request callRequest
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil && !errors.Is(err, io.EOF) {
		return checkedCall{}, badInput("the request's JSON: %v", err)
	}

	values := record.Values{}
	maps.Copy(values, request.Inputs)
	for name, value := range request.Knobs {
		if _, twice := values[name]; twice {
			return checkedCall{}, badInput("%s is given twice; remove one", name)
		}
		values[name] = value
	}
	call, err := callOf(s, values, request.Exact)
	return checkedCall{call, request.Detach}, err
}

func (a *api) gradient(ctx context.Context, _ *reply, app server.App, call checkedCall) (gradient, error) {
	if call.detach {
		return gradient{}, badInput("a gradient cannot be detached; remove detach")
	}
	return a.differentiate(ctx, app, call.Call, app.Spec.Inputs)
}

func (a *api) call(ctx context.Context, out *reply, app server.App, call checkedCall) (progress, error) {
	serve := app.Call
	if call.detach {
		serve = app.Submit
	}
	run, err := serve(ctx, call.Call)
	if err != nil {
		return progress{}, err
	}
	a.metrics.count(run)
	if run.Status != "" {
		return progress{run: &run}, nil
	}
	out.Set("Location", "/api/v1/runs/"+string(run.ID))
	return a.progressOf(out, run.ID)
}

func (a *api) getRun(out *reply, r *http.Request) (progress, error) {
	return a.progressOf(out, protocol.ID(r.PathValue("id")))
}

// progressOf looks in the queue first, since a job leaves it only once its run is stored.
func (a *api) progressOf(out *reply, id protocol.ID) (progress, error) {
	if jobs := a.Dispatcher.Status(protocol.Filter{ID: id, Most: 1}).Jobs; len(jobs) > 0 && jobs[0].ID == id {
		out.status = http.StatusAccepted
		return progress{job: jobs[0]}, nil
	}
	found, err := a.Find(id)
	if err == nil && (len(found) == 0 || found[0].ID != id) {
		err = noRun(id)
	}
	if err != nil {
		return progress{}, err
	}
	return progress{run: &found[0]}, nil
}

func noRun(id protocol.ID) error {
	return &failure{http.StatusNotFound, "RunNotFound", fmt.Sprintf("no run %q; give a whole ID", id)}
}

func (a *api) cancelRun(out *reply, r *http.Request) (progress, error) {
	id := protocol.ID(r.PathValue("id"))
	if p, err := a.progressOf(out, id); err != nil || p.run != nil {
		return p, err
	}
	if _, err := a.Dispatcher.CancelAs(a.caller(r), protocol.Cancellation{IDs: []protocol.ID{id}}); err != nil {
		return progress{}, err
	}
	out.status = http.StatusOK
	return a.progressOf(out, id)
}

func (a *api) queue(*reply, *http.Request) (protocol.Status, error) {
	return a.Dispatcher.Status(protocol.Filter{Most: listedJobs}), nil
}
