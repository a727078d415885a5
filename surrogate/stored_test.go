package surrogate

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// The release that introduced format 1 wrote the files in testdata/format1: a surrogate
// with a distilled network, and beside it its status and its verdicts on some points.
const storedSurrogate, storedVerdicts = "testdata/format1/distilled.surrogate", "testdata/format1/distilled.jsonl"

func mustRead(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func openStored(t *testing.T) *Surrogate {
	t.Helper()
	var s Surrogate
	if err := s.UnmarshalBinary(mustRead(t, storedSurrogate)); err != nil {
		t.Fatal(err)
	}
	return &s
}

// A gob drops a field whose name has changed without a word. Its value is then missing when it is written again.
func TestStoredSurrogateOpensWhole(t *testing.T) {
	s := openStored(t)
	again, err := s.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}

	if got, want := valueSize(t, again), valueSize(t, mustRead(t, storedSurrogate)); got != want {
		t.Errorf("%d of the file's %d bytes of values were kept", got, want)
	}
}

// valueSize gives the length of the gob's last message, which holds the values and none of the types' names.
func valueSize(t *testing.T, file []byte) (size int) {
	t.Helper()
	const versionSize, checksumSize = 4, 4
	for body := file[len(magic)+versionSize : len(file)-checksumSize]; len(body) > 0; body = body[size:] {
		size, body = int(body[0]), body[1:]
		if size < 0x80 {
			continue
		}
		digits := body[:0x100-size]
		size, body = 0, body[len(digits):]
		for _, b := range digits {
			size = size<<8 | int(b)
		}
	}
	return size
}

func TestStoredSurrogateJudgesAsItDid(t *testing.T) {
	s, lines := openStored(t), json.NewDecoder(bytes.NewReader(mustRead(t, storedVerdicts)))
	var status Status
	if err := lines.Decode(&status); err != nil {
		t.Fatal(err)
	}
	got := s.Status(nil)
	if math.Abs(got.MissRateBound-status.MissRateBound) < 1e-9 {
		got.MissRateBound = status.MissRateBound
	}
	got.AuditRate = status.AuditRate // it is not stored, but follows from the record
	if !reflect.DeepEqual(got, status) {
		t.Errorf("the status is %+v, want %+v", got, status)
	}

	byNetwork := 0
	for lines.More() {
		var want struct {
			X, Mean, Bound []float64
			Network        bool
			Reason         string
		}
		if err := lines.Decode(&want); err != nil {
			t.Fatal(err)
		}

		got := s.Judge(want.X, Since{}, 0.999)
		if want.Network {
			at := NewPrediction(s.Problem())
			copy(at.X, want.X)
			got = s.Gate(nil).Judge(at, false, 0.999, 0)
		}
		if got.Forecast.byNetwork() {
			byNetwork++
		}
		// Processors differ in the rounding of single precision.
		if got.Reason.String() != want.Reason || !floats.EqualApprox(got.Mean, want.Mean, 1e-4) ||
			!floats.EqualApprox(got.Bound, want.Bound, 1e-4) {
			t.Errorf("got %q, %v ± %v; want %+v", got, got.Mean, got.Bound, want)
		}
	}
	if byNetwork != 10 {
		t.Errorf("the network gave %d answers, want 10", byNetwork)
	}
}
