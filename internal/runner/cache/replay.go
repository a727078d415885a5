package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/surtune/surtune/internal/store/atomicfile"
	"github.com/surtune/surtune/internal/store/record"
	"github.com/surtune/surtune/internal/store/statedir"
)

// replay gives a stored run's result to the caller. If any of it cannot be supplied, it gives no stream,
// and leaves the call to serve.
func (c Cache) replay(
	ctx context.Context, run, stored record.Run, serve func() (record.Run, error),
) (record.Run, error) {
	began := time.Now()
	streams, err := c.openStreams(ctx, stored)
	defer streams.close()
	if err == nil {
		err = c.restoreFiles(ctx, &run, stored)
	}
	if err != nil {
		return serve()
	}
	err = streams.write()

	run.Source, run.Status, run.Started = record.FromCache, record.OK, began.UTC()
	run.Reason = fmt.Sprintf("an equal call was run as %s", stored.ID)
	run.Knobs, run.Seed, run.Command, run.ExitCode = stored.Knobs, stored.Seed, stored.Command, stored.ExitCode
	run.Outputs, run.Objective, run.Objectives = stored.Outputs, stored.Objective, stored.Objectives
	run.Forecast, run.Agreement, run.Start, run.Warm = nil, nil, "", record.WarmStart{}
	run.Stored, run.Decision = stored.Stored.With(record.ProducedFile), record.Decision{}
	run.Cache = &record.CacheUse{Key: stored.Cache.Key, Replays: stored.ID, Spared: stored.Cost}
	run.Cache.SparedSetup = stored.SetupSeconds
	run.Seconds = new(time.Since(began).Seconds())
	return run, err
}

func (c Cache) restoreFiles(ctx context.Context, run *record.Run, stored record.Run) error {
	if c.Caller != "" && run.HasCaller() {
		if err := c.Files.Deliver(ctx, stored.Stored.With(record.ProducedFile), c.Caller); err != nil {
			return err
		}
	}

	kept := stored.Stored.With(record.KeptFile)
	if len(kept) == 0 {
		return nil
	}
	dir := c.KeptFolder(run.ID)
	if err := atomicfile.MkdirShared(dir); err != nil {
		return err
	}
	if err := c.Files.Restore(ctx, kept, dir); err != nil {
		return errors.Join(err, statedir.RemoveFolder(dir))
	}

	atomicfile.ShareTree(dir)
	run.Kept = dir
	for _, f := range kept {
		if !f.Mode.IsDir() && len(run.KeptFiles) < record.MaxKeptFiles {
			run.KeptFiles = append(run.KeptFiles, f.Name)
		}
	}
	return nil
}

// stream is a stored stream on its way to the caller.
type stream struct {
	from *os.File
	to   io.Writer
}

type streams []stream

// openStreams checks each stream whole, since what is printed cannot be taken back.
func (c Cache) openStreams(ctx context.Context, stored record.Run) (opened streams, err error) {
	writers := map[record.Role]io.Writer{record.StdoutFile: c.Stdout, record.StderrFile: c.Stderr}
	for _, f := range stored.Stored {
		if writers[f.Role] == nil {
			continue
		}
		content, err := c.Files.Open(ctx, f)
		if err != nil {
			return opened, err
		}
		opened = append(opened, stream{content, writers[f.Role]})
	}
	return opened, nil
}

func (all streams) write() error {
	for _, s := range all {
		if _, err := io.Copy(s.to, s.from); err != nil {
			return fmt.Errorf("the program's output could not be passed on: %w", err)
		}
	}
	return nil
}

func (all streams) close() {
	for _, s := range all {
		_ = s.from.Close() // it was only read
	}
}
