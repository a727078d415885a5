package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// identity is what decides who a container's program is on the host. It must be us, to enter the run's folder.
type identity struct {
	rootless  bool // Docker's daemon runs as us, so we are root inside
	remapped  bool // it gives containers subordinate IDs
	imageUser bool // Podman would start the image as a user other than root
}

// identify asks Docker about its daemon, or Podman about the image. An engine
// that cannot answer gets the defaults, and the run then reports its fault.
func (e engine) identify(ctx context.Context) identity {
	ctx, cancel := context.WithTimeout(ctx, askLimit)
	defer cancel()

	if e.name == podman {
		owner, _ := e.ask(ctx, "image", "inspect", "--format", "{{.Config.User}}", e.image)
		user, _, _ := strings.Cut(owner, ":")
		return identity{imageUser: !slices.Contains([]string{"", "0", "root"}, user)}
	}

	// The second form is Podman's, which many sites install under Docker's name.
	info, _ := e.ask(ctx, "info", "--format", "{{json .}}")
	return identity{
		rootless: strings.Contains(info, "name=rootless") || strings.Contains(info, `"rootless":true`),
		remapped: strings.Contains(info, "name=userns"),
	}
}

// userOptions makes the program the host's user and group with these IDs, unless the spec's own options map IDs.
func (e engine) userOptions(uid, gid int, own []string) []string {
	asUs := []string{"--user", fmt.Sprintf("%d:%d", uid, gid)}
	mapped := slices.ContainsFunc(own, func(option string) bool {
		name, _, _ := strings.Cut(option, "=")
		return slices.Contains([]string{"--userns", "--uidmap", "--subuidname", "--pod"}, name)
	})

	switch {
	case e.name == podman && (mapped || !e.imageUser):
		return nil // root inside is whoever started Podman
	case e.name == podman && uid != 0:
		return append(asUs, "--userns=keep-id") // which Podman refuses to root
	case mapped:
		return asUs
	case e.rootless:
		return []string{"--user", "0:0"}
	case e.remapped:
		return append(asUs, "--userns=host")
	}
	return asUs
}
