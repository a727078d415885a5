package batch

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// shownObject is what we read of a Job, a pod or an event.
type shownObject struct {
	Kind     string
	Metadata metadata
	Status   struct {
		Phase             string
		Conditions        []struct{ Type, Status, Reason, Message string }
		ContainerStatuses []struct {
			State struct{ Waiting struct{ Reason string } }
		}
	}
	InvolvedObject struct{ Name string }
	Message        string
}

// noPod is the reason of a Job that has not been given a pod.
const noPod = "it has no pod; kubectl describe job says why"

func (k kubernetes) list(ctx context.Context, server string) ([]listed, error) {
	out, err := k.call(ctx, nil, "get", "jobs,pods", "--selector="+serverLabel+"="+server, "--output=json")
	if err != nil {
		return nil, err
	}
	jobs, err := parseObjects(out)
	if !slices.ContainsFunc(jobs, func(job listed) bool { return job.reason == noPod }) {
		return jobs, err
	}

	// Without the right to list events there are none, and the reason says where to look.
	out, _ = k.call(ctx, nil, "get", "events", "--field-selector=involvedObject.kind=Job,reason=FailedCreate",
		"--output=json")
	events, _ := parseList(out)
	addRefusals(jobs, events)
	return jobs, nil
}

func parseList(out string) ([]shownObject, error) {
	var all struct {
		Kind  string
		Items []shownObject
	}
	if json.Unmarshal([]byte(out), &all) != nil || all.Kind != "List" {
		return nil, fmt.Errorf("kubectl printed no list of jobs: %s", brief(out))
	}
	return all.Items, nil
}

func parseObjects(out string) (jobs []listed, err error) {
	objects, err := parseList(out)
	pods := map[string]listed{}
	for _, pod := range objects {
		if pod.Kind == "Pod" && len(pod.Metadata.Owners) > 0 {
			pods[pod.Metadata.Owners[0].Name] = podState(pod)
		}
	}

	for _, item := range objects {
		if item.Kind != "Job" {
			continue
		}
		job, hasPod := pods[item.Metadata.Name]
		if !hasPod {
			job = listed{state: queued, reason: noPod}
		}
		job.id, job.name = item.Metadata.Name, item.Metadata.Name
		for _, c := range item.Status.Conditions {
			if c.Status == "True" && (c.Type == "Complete" || c.Type == "Failed") {
				job.state, job.reason = ended, c.Type+"; see kubectl logs job/"+job.name
			}
		}
		jobs = append(jobs, job)
	}
	return jobs, err
}

func podState(pod shownObject) (seen listed) {
	if pod.Status.Phase == "Pending" {
		seen.state = queued
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == "PodScheduled" && c.Status == "False" {
			seen.reason = brief(c.Message)
		}
	}
	for _, c := range pod.Status.ContainerStatuses {
		if why := c.State.Waiting.Reason; slices.Contains([]string{
			"ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError",
		}, why) {
			seen = listed{state: stuck, reason: why}
		}
	}
	return seen
}

// addRefusals tells why Jobs have no pod. Admission refuses the pod and not its
// Job, which goes on trying and says so only in events. A full quota may clear.
func addRefusals(jobs []listed, events []shownObject) {
	refusals := map[string]string{}
	for _, event := range events {
		refusals[event.InvolvedObject.Name] = event.Message
	}

	for i, job := range jobs {
		refusal := refusals[job.name]
		if job.reason != noPod || refusal == "" {
			continue
		}
		jobs[i].reason = brief(refusal)
		if !strings.Contains(refusal, "exceeded quota") {
			jobs[i].state = stuck
		}
		if strings.Contains(refusal, `PodSecurity "restricted`) {
			jobs[i].reason = "its namespace admits only pods of the PodSecurity level restricted; " +
				"set `run_as_user:` in the clusters file"
		}
	}
}
