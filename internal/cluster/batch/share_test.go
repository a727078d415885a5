package batch

import (
	"slices"
	"testing"
)

func TestPilotsServeOtherUsersOnlyWithShare(t *testing.T) {
	const clusters = "version: 1\nclusters:\n  cpu: {system: slurm, max_workers: 1, cores: 2}\n"
	for source, shared := range map[string]bool{clusters: false, clusters + "share: /nodes.access\n": true} {
		c, err := parse("f", []byte(source))
		if err != nil {
			t.Fatal(err)
		}

		offer := c.Offers()[0]
		words := batchJob{cluster: c.Clusters[0], site: &Site{Shared: c.Share != ""}}.workerWords("surtune")
		if !offer.OpenTo("admin") || offer.OpenTo("ada") != shared || slices.Contains(words, "--shared") != shared {
			t.Errorf("%q gives %+v and %v", source, offer, words)
		}
	}
}
