package batch

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The parts of Kubernetes' objects that pilots use.
type (
	object struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Metadata   metadata          `json:"metadata"`
		Spec       jobSpec           `json:"spec,omitzero"`
		Data       map[string][]byte `json:"data,omitempty"`
	}
	metadata struct {
		Name   string            `json:"name,omitempty"`
		Labels map[string]string `json:"labels,omitempty"`
		Owners []owner           `json:"ownerReferences,omitempty"`
	}
	owner struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Name       string `json:"name"`
		UID        string `json:"uid"`
	}
	jobSpec struct {
		BackoffLimit int         `json:"backoffLimit"`
		TTL          int         `json:"ttlSecondsAfterFinished"`
		Template     podTemplate `json:"template"`
	}
	podTemplate struct {
		Metadata metadata `json:"metadata"`
		Spec     podSpec  `json:"spec"`
	}
	podSpec struct {
		RestartPolicy                string            `json:"restartPolicy"`
		ActiveDeadlineSeconds        int               `json:"activeDeadlineSeconds"`
		Containers                   []container       `json:"containers"`
		Volumes                      []volume          `json:"volumes"`
		NodeSelector                 map[string]string `json:"nodeSelector,omitempty"`
		Tolerations                  []toleration      `json:"tolerations,omitempty"`
		ImagePullSecrets             []metadata        `json:"imagePullSecrets,omitempty"`
		ServiceAccountName           string            `json:"serviceAccountName,omitempty"`
		AutomountServiceAccountToken bool              `json:"automountServiceAccountToken"`
		SecurityContext              podSecurity       `json:"securityContext,omitzero"`
	}
	podSecurity struct {
		FSGroup      int  `json:"fsGroup,omitempty"`
		RunAsUser    int  `json:"runAsUser,omitempty"`
		RunAsNonRoot bool `json:"runAsNonRoot,omitempty"`
		Seccomp      struct {
			Type string `json:"type"`
		} `json:"seccompProfile,omitzero"`
	}
	containerSecurity struct {
		AllowPrivilegeEscalation bool `json:"allowPrivilegeEscalation"`
		Capabilities             struct {
			Drop []string `json:"drop"`
		} `json:"capabilities"`
	}
	container struct {
		Name            string            `json:"name"`
		Image           string            `json:"image"`
		Command         []string          `json:"command"`
		Env             []variable        `json:"env"`
		Mounts          []mount           `json:"volumeMounts"`
		SecurityContext containerSecurity `json:"securityContext,omitzero"`
		Resources       struct {
			Limits map[string]string `json:"limits"` // the requests default to them
		} `json:"resources"`
	}
	variable struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	}
	mount struct {
		Name      string `json:"name"`
		MountPath string `json:"mountPath"`
	}
	volume struct {
		Name   string       `json:"name"`
		Secret secretSource `json:"secret,omitzero"`
		Claim  claimSource  `json:"persistentVolumeClaim,omitzero"`
	}
	secretSource struct {
		Name string `json:"secretName"`
		Mode int    `json:"defaultMode"`
	}
	claimSource struct {
		Name string `json:"claimName"`
	}
	toleration struct {
		Key      string `json:"key"`
		Operator string `json:"operator"`
	}
)

const (
	secretFolder, secretFile = "/var/run/secrets/surtune", "access.json"
	// podGrace allows for pulling the image, and later for reading the log of a Job that has ended.
	podGrace = 15 * time.Minute
)

func labelsOf(j batchJob) map[string]string {
	return map[string]string{"app.kubernetes.io/name": "surtune-worker", serverLabel: j.site.tag()}
}

// securityOf gives a pod's settings. With a user, they meet the Pod Security level "restricted".
func securityOf(user, group int) podSecurity {
	s := podSecurity{FSGroup: cmp.Or(group, user), RunAsUser: user, RunAsNonRoot: user > 0}
	if s.RunAsNonRoot {
		s.Seccomp.Type = "RuntimeDefault"
	}
	return s
}

func (k kubernetes) job(j batchJob) object {
	c := container{Name: "worker", Image: k.image, Mounts: append(slices.Clone(k.mounts), mount{"access", secretFolder})}
	// Only a setup needs a shell in the image.
	c.Command = append(j.workerWords("surtune"), "--lifetime", k.working().String())
	if k.setup != "" {
		c.Command = []string{"/bin/sh", "-c", j.launch("surtune")}
	}
	for i, word := range c.Command {
		c.Command[i] = strings.ReplaceAll(word, "$", "$$") // or Kubernetes would expand $(NAME)
	}
	for _, v := range j.variables(secretFolder + "/" + secretFile) {
		c.Env = append(c.Env, variable{v[0], v[1]})
	}
	c.Resources.Limits = map[string]string{"cpu": strconv.Itoa(j.Cores)}
	if j.Memory > 0 {
		c.Resources.Limits["memory"] = strconv.FormatInt(j.Memory, 10)
	}
	if j.GPUs > 0 {
		c.Resources.Limits[k.gpuResource] = strconv.Itoa(j.GPUs)
	}
	if k.pod.SecurityContext.RunAsNonRoot {
		c.SecurityContext.Capabilities.Drop = []string{"ALL"}
	}
	pod := k.pod
	pod.Containers, pod.ActiveDeadlineSeconds = []container{c}, int((k.lifetime + podGrace).Seconds())
	pod.Volumes = append(slices.Clone(pod.Volumes), volume{Name: "access", Secret: secretSource{j.name, 0o440}})
	return object{
		APIVersion: "batch/v1", Kind: "Job", Metadata: metadata{Name: j.name, Labels: labelsOf(j)},
		Spec: jobSpec{TTL: int(podGrace.Seconds()), Template: podTemplate{metadata{Labels: labelsOf(j)}, pod}},
	}
}

func secretOf(j batchJob, jobUID string, access []byte) object {
	return object{
		APIVersion: "v1", Kind: "Secret", Data: map[string][]byte{secretFile: access},
		Metadata: metadata{Name: j.name, Labels: labelsOf(j), Owners: []owner{{"batch/v1", "Job", j.name, jobUID}}},
	}
}
