package models

import (
	"encoding/binary"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func saved(t *testing.T, m *Model) []byte {
	t.Helper()
	data, err := m.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func reloaded(t *testing.T, m *Model) *Model {
	t.Helper()
	var read Model
	if err := read.UnmarshalBinary(saved(t, m)); err != nil {
		t.Fatal(err)
	}
	return &read
}

func TestSavedModelPredictsTheSameBits(t *testing.T) {
	for _, d := range []Data{simulation(1, 200, 4, stairs), diffusion(2, 30)} {
		m := mustFit(t, d, quick)
		read := reloaded(t, m)
		if !reflect.DeepEqual(predictAll(m, d.X), predictAll(read, d.X)) ||
			!slices.Equal(read.Mean(d.X[0]), m.Predict(d.X[0]).Mean) {
			t.Errorf("%s: predictions changed", m.Describe())
		}
		if read.Describe() != m.Describe() || !reflect.DeepEqual(read.Inputs(), d.Inputs) ||
			!slices.Equal(read.Outputs(), d.Outputs) {
			t.Errorf("read back as %s with %v, %v", read.Describe(), read.Inputs(), read.Outputs())
		}
	}
}

func TestUnusableFilesSayWhy(t *testing.T) {
	good := saved(t, mustFit(t, simulation(3, 10, 2, smooth), quick))
	newer, flipped := slices.Clone(good), slices.Clone(good)
	newer[len(fileFormat.Magic)] = byte(fileFormat.Version + 1)
	flipped[len(good)/2] ^= 1
	for want, data := range map[string][]byte{
		"not a surtune model": []byte("x,y\n1,2\n"),
		"upgrade surtune":     newer,
		"checksum":            flipped,
		"cut short":           good[:len(fileFormat.Magic)+2],
	} {
		if err := new(Model).UnmarshalBinary(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDamageBehindAValidChecksumIsRefusedOrHarmless(t *testing.T) {
	d := simulation(4, 6, 2, smooth)
	good := saved(t, mustFit(t, d, quick))
	refused := 0
	for at := len(fileFormat.Magic) + 4; at < len(good)-4; at++ {
		for _, b := range []byte{0, 1, 0x7f, 0xff} {
			data := slices.Clone(good[:len(good)-4])
			data[at] = b
			var m Model
			if m.UnmarshalBinary(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))) != nil {
				refused++
			} else if p := m.Predict(d.X[0]); len(p.Mean) != 1 {
				t.Fatalf("byte %d: %+v", at, p)
			}
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
