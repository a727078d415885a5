//go:build !linux || !(amd64 || arm64)

package trace

import "errors"

func (t *Tracer) attach() error { return errors.New("that takes Linux on x86-64 or ARM64") }
