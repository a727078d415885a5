package record

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"testing"
)

func TestLongFieldIsWrittenAsAPlainArray(t *testing.T) {
	field := make(Quantity, 2*fieldBlock+1)
	for i := range field {
		field[i] = math.Sin(float64(i)) * math.Pow(10, float64(i%50-25))
	}

	got, err := json.Marshal(field)
	want, _ := json.Marshal([]float64(field))
	if err != nil || !bytes.Equal(got, want) {
		t.Fatalf("the text differs: %v", err)
	}

	var back Quantity
	if err := json.Unmarshal(got, &back); err != nil || !slices.Equal(back, field) {
		t.Errorf("it reads back as %d numbers: %v", len(back), err)
	}
}
