package statedir

// Library marks an app whose calls a library has answered in its caller's process.
func (a App) Library() Marker { return Marker(a.Root.join("markers", a.Name, "library")) }
