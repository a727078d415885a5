package clustercmd

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/surtune/surtune/internal/cluster/batch"
	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/server"
	"github.com/surtune/surtune/internal/spec"
	"github.com/surtune/surtune/internal/ui/httpauth"
)

// namedClusters reads the file that --clusters names, if any.
func namedClusters(c *cli.Context) (batch.Config, error) {
	if !c.IsSet("clusters") {
		return batch.Config{}, nil
	}
	return batch.Load(c.String("clusters"))
}

func openPilots(s *server.Server, clusters batch.Config, accessFile string) (*batch.Pool, error) {
	program, err := os.Executable()
	if err != nil && len(clusters.Clusters) > 0 {
		return nil, fmt.Errorf("cannot find surtune's own program, which the pilots run: %w", err)
	}
	if len(clusters.Clusters) > 0 && s.External == nil && httpauth.IsLoopback(s.Host) {
		s.Log("only pilots on this machine can reach a server on loopback; for other nodes, add --listen 0.0.0.0")
	}
	warnOfShare(s, clusters.Share)
	return batch.Open(clusters, batch.Site{
		Server: s.Identity.Server, Program: program,
		Access: cmp.Or(clusters.Share, accessFile), Shared: clusters.Share != "",
		PilotsFile: filepath.Join(s.Root.Server(), "pilots.json"), Demands: s.Dispatcher.Demands, Log: s.Log,
		Report: s.Dispatcher.SetClusters,
	})
}

// warnOfShare says if pilots could not join with the file. The server starts all the same, since it issues that file.
func warnOfShare(s *server.Server, path string) {
	if path == "" {
		return
	}
	file, _ := credentials.Load(path) // one that cannot be read has no token
	if holder, _ := s.Holder(file.Token); !holder.MayShare() {
		s.Log("no pilot can join until `share:` names a host's access file; "+
			"run `surtune user add pilots --role host --access %s`", spec.Quote(path))
	}
}
