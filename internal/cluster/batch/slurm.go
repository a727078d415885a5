package batch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/spec/yamlread"
)

type slurm struct {
	*Cluster
	options []string // less --gres
	gres    []string // the entries of --gres, of which sbatch takes only one list
}

var (
	// sbatch prints "ID" or "ID;cluster", perhaps after a site's banner.
	slurmID = text.LazyRegexp(`(?m)^(\d+(?:;\S+)?)\s*$`)
	// These would make a job that is not one pilot, or that squeue does not show.
	slurmForbidden = text.LazyRegexp(`^(-[MaWJ]|--(clusters?|array|wait|job-name|wrap)(=|$))`)
	// An option and an entry of --gres that ask for GPUs, or for shares of one.
	slurmGPUOption = text.LazyRegexp(`^(-G|--gpus)|gres[:/]gpu([:=,]|$)`)
	slurmGPUEntry  = text.LazyRegexp(`^(gres[:/])?(gpu|shard|mps)(:|$)`)
	// slurmHopeless matches the reasons for a wait that time does not end. Limits on all of a user's or
	// an account's jobs together do pass, and so may PartitionNodeLimit, which also stands for drained nodes.
	slurmHopeless = text.LazyRegexp(`^(Partition(TimeLimit|Config)|BadConstraints|Invalid(Account|QOS)|` +
		`(Account|QOS)NotAllowed|MaxMemPerLimit|QOSMin\w+|(QOS|Assoc)Max\w+Per(Job|Node)(Limit)?|` +
		`DependencyNeverSatisfied|ReservationDeleted|launch failed requeued held)$`)
)

func readSlurm(p *parser, _ *yaml.Node, m yamlread.Mapping, c *Cluster) system {
	s := slurm{Cluster: c}
	for _, key := range []string{"partition", "account"} {
		if value := p.word(m, key); value != "" {
			s.options = append(s.options, "--"+key+"="+value)
		}
	}
	s.options = append(s.options, p.options(m)...)
	if i := slices.IndexFunc(s.options, slurmForbidden().MatchString); i >= 0 {
		p.Failf(m.Get("options"),
			"with %s the server could not follow its jobs; leave it out (for another cluster, set SLURM_CLUSTERS under env)",
			s.options[i])
	}
	s.options, s.gres = cutGres(s.options)

	// Only sbatch obeys the first, so squeue would look for the pilots in another cluster.
	if clusters := c.getenv("SBATCH_CLUSTERS"); clusters != "" && c.getenv("SLURM_CLUSTERS") == "" {
		c.env = append(c.env, "SLURM_CLUSTERS="+clusters)
	}
	return s
}

// cutGres takes each --gres out of sbatch's options, and gives the entries of their lists.
func cutGres(options []string) (rest, entries []string) {
	for i := 0; i < len(options); i++ {
		list, isGres := strings.CutPrefix(options[i], "--gres=")
		if options[i] == "--gres" && i+1 < len(options) {
			i++
			list, isGres = options[i], true
		}

		if !isGres {
			rest = append(rest, options[i])
			continue
		}
		entries = append(entries, strings.Split(list, ",")...)
	}
	return rest, entries
}

// gresFor gives a pilot's generic resources: the file's own, and its GPUs unless the file asks for those itself.
func (s slurm) gresFor(gpus int) []string {
	if gpus == 0 || slices.ContainsFunc(s.gres, slurmGPUEntry().MatchString) ||
		slices.ContainsFunc(s.options, slurmGPUOption().MatchString) {
		return s.gres
	}
	others := slices.DeleteFunc(slices.Clone(s.gres), func(entry string) bool { return strings.EqualFold(entry, "none") })
	return append(others, strings.TrimSuffix("gpu:"+s.gpuModel, ":")+":"+strconv.Itoa(gpus))
}

// submit gives "ID;cluster" if sbatch does, since several clusters may each have a job of that number.
func (s slurm) submit(ctx context.Context, j batchJob) (string, error) {
	folder := filepath.Dir(j.log())
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	// A task for each core, so that srun and mpirun find their slots.
	words := []string{"sbatch", "--parsable", "--no-requeue", "--job-name=" + j.name, "--nodes=" + strconv.Itoa(j.Nodes),
		"--ntasks-per-node=" + strconv.Itoa(j.Cores), "--time=" + strconv.Itoa(j.minutes()),
		"--chdir=" + folder, "--output=" + j.name + ".log"}
	if j.Memory > 0 {
		words = append(words, fmt.Sprintf("--mem=%dM", j.megabytes()))
	}
	if gres := s.gresFor(j.GPUs); len(gres) > 0 {
		words = append(words, "--gres="+strings.Join(gres, ","))
	}
	out, err := s.run(ctx, j.script("unset SLURM_JWT"), append(words, s.options...)...)
	if err != nil {
		return "", err
	}
	found := slurmID().FindStringSubmatch(out)
	if found == nil {
		return "", fmt.Errorf("sbatch printed no job ID: %s", brief(out))
	}
	return found[1], nil
}

// list needs no accounting database, and asks by user, since squeue fails for an ID that it has forgotten.
func (s slurm) list(ctx context.Context, _ string) ([]listed, error) {
	out, err := s.run(ctx, "", "squeue", "--noheader", "--all", "--user="+strconv.Itoa(os.Getuid()), "--states=all",
		"--format=%i|%T|%r|%j")
	return parseSqueue(out), err
}

func parseSqueue(out string) (jobs []listed) {
	for line := range strings.Lines(out) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 4)
		if len(fields) < 4 {
			continue // such as "CLUSTER: name"
		}
		// Its number does not tell its cluster, so a job whose submission gave no ID goes by its name.
		job := listed{id: fields[3], name: fields[3], reason: fields[1]}
		switch fields[1] {
		case "PENDING":
			job.state, job.reason = queued, fields[2]
			if slurmHopeless().MatchString(job.reason) {
				job.state = stuck
			}
		case "COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL", "BOOT_FAIL", "OUT_OF_MEMORY", "PREEMPTED",
			"DEADLINE":
			job.state = ended
		}
		jobs = append(jobs, job)
	}
	return jobs
}

func (s slurm) cancel(ctx context.Context, ids []string) (err error) {
	for _, words := range scancelCalls(ids) {
		_, failed := s.run(ctx, "", words...)
		err = errors.Join(err, failed)
	}
	return err
}

// scancelCalls gives a command for each cluster. Left to itself, scancel
// would apply every number to each of the clusters in SLURM_CLUSTERS.
func scancelCalls(ids []string) (calls [][]string) {
	numbers := map[string][]string{}
	for _, id := range ids {
		if strings.HasPrefix(id, namePrefix) {
			calls = append(calls, []string{"scancel", "--user=" + strconv.Itoa(os.Getuid()), "--name=" + id})
			continue
		}
		number, cluster, _ := strings.Cut(id, ";")
		numbers[cluster] = append(numbers[cluster], number)
	}

	for _, cluster := range slices.Sorted(maps.Keys(numbers)) {
		words := []string{"scancel"}
		if cluster != "" {
			words = append(words, "--clusters="+cluster)
		}
		calls = append(calls, append(words, numbers[cluster]...))
	}
	return calls
}
