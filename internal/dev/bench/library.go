package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/surtune/surtune/internal/engine/catalog"
	"github.com/surtune/surtune/internal/models/stats"
	"github.com/surtune/surtune/internal/store/statedir"
	"github.com/surtune/surtune/wrap"
)

// benchLibrary times answered calls from Go, C and Python. It needs `make lib`.
func benchLibrary(e env) error {
	root, err := os.Getwd()
	if _, missing := os.Stat("include/surtune.h"); err != nil || missing != nil {
		return fmt.Errorf("%w: it needs `make lib`", errUnavailable)
	}
	dir, err := os.MkdirTemp("", "surtune-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	r, points := rand.New(rand.NewPCG(1, 1)), make([]borehole, lookupPoints)
	for i := range points {
		points[i] = randomBorehole(r)
	}
	config := wrap.Config{Name: "borehole", Version: "1", Dir: dir}
	inGo, err := answerInGo(config, points)
	if err != nil {
		return err
	}
	inC, err := answerInC(root, config, points)
	if err != nil {
		return err
	}
	fmt.Fprintf(e.out, "borehole, one model: an answered call takes %.2f µs from Go and %.2f µs from C\n", inGo*1e6,
		inC*1e6)

	surtune, _ := filepath.Abs(e.surtune) // the folder is known
	python := exec.Command("python3", filepath.Join(root, "internal/dev/bench/library.py"), surtune)
	python.Env = append(os.Environ(), "PYTHONPATH="+filepath.Join(root, "wrap/python"), "SURTUNE_DIR="+dir)
	var progress bytes.Buffer
	python.Dir, python.Stdout, python.Stderr = dir, e.out, &progress
	if err := python.Run(); err != nil {
		return fmt.Errorf("library.py: %w\n%s", err, &progress)
	}
	return nil
}

// answerInGo trains the borehole function, and gives the median seconds of an answered call.
func answerInGo(config wrap.Config, points []borehole) (float64, error) {
	ctx, ran := context.Background(), false
	f, err := wrap.New(config, func(ctx context.Context, b borehole, knobs struct{}) (waterFlow, error) {
		ran = true
		return boreholeFlow(ctx, b, knobs)
	})
	if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }()
	if err := f.Sweep(ctx, 300); err != nil {
		return 0, err
	}

	var times []float64
	for _, p := range points {
		ran = false
		began := time.Now()
		_, _ = f.Call(ctx, p)
		if took := time.Since(began); !ran {
			times = append(times, took.Seconds())
		}
	}
	return stats.Median(times), nil
}

// answerInC is answerInGo for a C program that shares its history.
func answerInC(root string, config wrap.Config, points []borehole) (seconds float64, err error) {
	app, err := catalog.Load(statedir.App{Root: statedir.Root(config.Dir), Name: config.Name})
	if err != nil {
		return 0, err
	}

	program, lib := filepath.Join(config.Dir, "answers"), filepath.Join(root, "lib")
	cc := exec.Command("cc", "-O2", "-Iinclude", "internal/dev/bench/c/answers.c", "-L"+lib, "-Wl,-rpath,"+lib,
		"-lsurtune", "-lm", "-o", program)
	if printed, err := cc.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("cc: %w\n%s", err, printed)
	}

	inputs, err := binary.Append(nil, binary.NativeEndian, points)
	if err != nil {
		return 0, err
	}
	answers := exec.Command(program, config.Version, app.Spec.Source)
	answers.Env = append(os.Environ(), "SURTUNE_DIR="+config.Dir)
	answers.Stdin, answers.Stderr = bytes.NewReader(inputs), os.Stderr
	printed, err := answers.Output()
	if err == nil {
		_, err = fmt.Sscan(string(printed), &seconds)
	}
	return seconds, err
}
