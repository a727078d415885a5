package batch

import (
	"strings"
	"testing"
)

func TestJobWithoutAPodTellsWhy(t *testing.T) {
	const event = `echo '{"kind": "List", "items": [{"involvedObject": {"name": "a"}, "message": "forbidden: %s"}]}'`
	for _, c := range []struct {
		events, says string
		want         state
	}{
		{strings.Replace(event, "%s", "exceeded quota: lab", 1), "exceeded quota", queued},
		{strings.Replace(event, "%s", "failed quota: must specify limits.memory", 1), "limits.memory", stuck},
		{"exit 1", "describe job", queued},
	} {
		standIns(t, map[string]string{"kubectl": `case $2 in events) ` + c.events + `;;
			*) echo '{"kind": "List", "items": [{"kind": "Job", "metadata": {"name": "a"}}]}';; esac`})
		k, _ := clusterWith(t, "system: kubernetes, image: x")
		jobs, err := k.list(t.Context(), "s")
		if err != nil || jobs[0].state != c.want || !strings.Contains(jobs[0].reason, c.says) {
			t.Errorf("%s: got %+v, %v", c.events, jobs, err)
		}
	}
}
