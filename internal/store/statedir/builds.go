package statedir

// BuildEntry is a server's copy of the spec that goes with one of the app's fingerprints.
func (a App) BuildEntry(fingerprint string) string {
	return a.Root.join("apps", a.Name+".builds", fingerprint+".json")
}
