// Package lazy keeps work out of the start of the program, which each wrapped call pays for.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a constant pattern when it is first used.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
