package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/server"
)

const (
	maxBatch = 10_000
	// servedAtOnce bounds the calls of one batch that wait for a worker.
	servedAtOnce = 256
)

// callRoute serves one checked call of an app.
type callRoute[A any] func(context.Context, *reply, server.App, checkedCall) (A, error)

// replies is the reply to one call, or those to a batch.
type replies[A any] struct {
	one   outcome[A]
	batch []outcome[A]
}

func (r replies[A]) MarshalJSON() ([]byte, error) {
	if r.batch != nil {
		return json.Marshal(r.batch)
	}
	return json.Marshal(r.one)
}

type outcome[A any] struct {
	answer A
	err    error
}

func (o outcome[A]) MarshalJSON() ([]byte, error) {
	if o.err != nil {
		return json.Marshal(errorBody{failureOf(o.err)})
	}
	return json.Marshal(o.answer)
}

// batched lets a route take an array of calls as well as one. Every call is checked before
// any is served. One that then goes wrong has an error in its place, and does not stop the others.
func batched[A any](a *api, serve callRoute[A]) http.Handler {
	return handle(func(out *reply, r *http.Request) (all replies[A], err error) {
		if !a.caller(r).MayRun() {
			return all, credentials.ErrReadOnly
		}
		app, err := a.app(r, r.PathValue("name"), http.StatusNotFound)
		if err != nil {
			return all, err
		}
		content, err := body[json.RawMessage](r)
		if err != nil {
			return all, err
		}

		if !bytes.HasPrefix(content, []byte("[")) {
			call, err := checkCall(app.Spec, content)
			if err == nil {
				all.one.answer, err = serve(r.Context(), out, app, call)
			}
			return all, err
		}

		calls, err := checkBatch(app, content)
		if err != nil {
			return all, err
		}
		all.batch = make([]outcome[A], len(calls))
		var serving errgroup.Group
		serving.SetLimit(servedAtOnce)
		for i, call := range calls {
			serving.Go(func() error {
				all.batch[i].answer, all.batch[i].err = serve(r.Context(), &reply{Header: http.Header{}}, app, call)
				return nil
			})
			if r.Context().Err() != nil {
				break
			}
		}
		_ = serving.Wait() // each error is in its place
		return all, r.Context().Err()
	})
}

func checkBatch(app server.App, content json.RawMessage) ([]checkedCall, error) {
	var items []json.RawMessage
	if err := json.Unmarshal(content, &items); err != nil {
		return nil, badInput("the request's JSON: %v", err)
	}
	if len(items) > maxBatch {
		return nil, badInput("a batch holds at most %d calls, not %d; split it", maxBatch, len(items))
	}

	calls := make([]checkedCall, len(items))
	for i, item := range items {
		var err error
		calls[i], err = checkCall(app.Spec, item)
		if err != nil {
			return nil, badInput("call %d: %v", i+1, err)
		}
	}
	return calls, nil
}
