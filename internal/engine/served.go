package engine

import (
	"bytes"
	"encoding/gob"
	"math/rand/v2"
	"os"

	"github.com/surtune/surtune/internal/models/codec"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/surrogate"
)

// Close calls are served alike, though each may be a process of its own. So each leaves
// a note for the next of how the latest calls were served. It is a hint and takes no
// lock: without it a call is judged by itself.

var servedFormat = codec.Format{Magic: "surtune served calls\n", Version: 1}

// closeToRun is the refusal of a call that is run only because a close one was.
const closeToRun = "close to a real run"

// servedPath names the note. Calls under a pinned model keep their own.
func (a App) servedPath(k knowledge) string {
	key := []string{a.Fingerprint, k.snapshot.Question}
	if k.pinned {
		key = append(key, k.snapshot.Taught)
	}
	return a.State.ServedCalls(spec.Digest(key...))
}

// withServed adds the note to what is known, if the app has a surrogate.
func (a App) withServed(k knowledge) knowledge {
	if k.snapshot == nil || k.snapshot.Surrogate == nil {
		return k
	}

	var served surrogate.Served
	data, _ := os.ReadFile(a.servedPath(k)) // the first call finds none
	body, err := servedFormat.Decode(data)
	if err != nil || gob.NewDecoder(bytes.NewReader(body)).Decode(&served) != nil {
		served = surrogate.Served{}
	}
	k.served = &served
	return k
}

// noteServed tells later calls how this one is served.
func (a App) noteServed(k knowledge, plan Plan) {
	if k.served == nil {
		return
	}

	v := plan.Verdict
	if plan.insisted && plan.Run.Forecast != nil {
		v.Reason = surrogate.OnProbation // a check, but no audit
	}
	x, _ := a.translator(k).Point(plan.Run.Inputs) // one with an unknown input is passed over
	served := k.snapshot.Surrogate.Note(*k.served, x, v, rand.Float64())

	var body bytes.Buffer
	if gob.NewEncoder(&body).Encode(served) == nil {
		_ = atomicfile.Cache(a.servedPath(k), servedFormat.Encode(body.Bytes()))
	}
}
