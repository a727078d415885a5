package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/surtune/surtune/internal/format/numfile"
	"github.com/surtune/surtune/internal/runner/restart"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/store/filestore"
	"github.com/surtune/surtune/internal/store/record"
)

const largeState = 10_000_000 // numbers

// benchWarmLarge predicts a state of ten million numbers, and sets that beside reading and writing one.
func benchWarmLarge(e env) error {
	if err := predictLarge(e, "state.npy", 50); err != nil {
		return err
	}
	// A prediction of this size reads only the nearest eight runs, and text is slow to make.
	return predictLarge(e, "state.txt", 9)
}

func predictLarge(e env, name string, runs int) error {
	s, err := newScratch(e, "")
	if err != nil {
		return err
	}
	defer s.remove()

	ctx, store := context.Background(), filestore.Store{Dir: filepath.Join(s.dir, "store")}
	w, plan := &spec.Warm{From: []spec.Entry{{Text: name}}, To: name}, record.StartPlan{Target: []float64{0.05}}
	path := filepath.Join(s.dir, name)
	for run := range runs {
		origin := record.Origin{Inputs: []float64{float64(run) / float64(runs)}}
		err := writeLargeState(path, origin.Inputs[0])
		if err == nil {
			origin.State, err = restart.Save(ctx, store, w, s.dir)
		}
		if err != nil {
			return err
		}
		plan.Origins = append(plan.Origins, origin)
	}

	began := cpuUsed().Seconds()
	start, err := restart.Write(ctx, store, record.Predicted, plan, s.dir)
	predicting := cpuUsed().Seconds() - began
	if err != nil {
		return err
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)

	began = cpuUsed().Seconds()
	err = readAndWrite(path)
	plain := cpuUsed().Seconds() - began
	fmt.Fprintf(e.out, "%s, %s: %.1f s of CPU, %.1f times a read and a write of its numbers; the heap grew to %d MB\n",
		name, start, predicting, predicting/plain, memory.HeapSys>>20)
	return err
}

func writeLargeState(path string, x float64) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}

	w, npy := bufio.NewWriter(file), filepath.Ext(path) == ".npy"
	if npy {
		header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d,), }\n", largeState)
		fmt.Fprintf(w, "\x93NUMPY\x01\x00%c\x00%s", len(header), header)
	}
	var b []byte
	for i := range largeState {
		v := math.Exp(x * (1 + float64(i)/largeState))
		if npy {
			b = binary.LittleEndian.AppendUint64(b[:0], math.Float64bits(v))
		} else {
			b = append(strconv.AppendFloat(b[:0], v, 'e', 8, 64), '\n')
		}
		_, _ = w.Write(b) // Flush gives its error
	}
	return errors.Join(w.Flush(), file.Close())
}

// readAndWrite parses a file's numbers, and writes them to a copy.
func readAndWrite(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	layout, err := numfile.Split(file, func([]float64) error { return nil })
	if err != nil {
		return err
	}

	copied, err := os.Create(path + ".copy")
	if err != nil {
		return err
	}
	_, err = file.Seek(0, 0)
	return errors.Join(err, layout.Write(copied, file, func(values []float64) error {
		for i := range values {
			values[i] = math.Pi
		}
		return nil
	}), copied.Close())
}
