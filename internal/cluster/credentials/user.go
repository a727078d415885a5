package credentials

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/surtune/surtune/internal/format/text"
)

// Role says what a user may do.
type Role string

// The roles. Each may do all that those below it may.
const (
	Administrator Role = "administrator" // issues credentials, and cancels any job
	Host          Role = "host"          // starts shared workers, and so reaches everyone's files
	Member        Role = "member"        // submits jobs, and starts workers for them
	Reader        Role = "reader"        // reads histories and the queue
	Revoked       Role = "revoked"
)

// User is a holder of credentials.
type User struct {
	// Name is empty for the administrator, who thus owns all that was stored before a server had users.
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// Admin gives the holder of the server's own access file.
func Admin() User { return User{Role: Administrator} }

// Label gives a user's name as it is shown.
func Label(name string) string { return cmp.Or(name, "admin") }

// IsAdmin reports whether the user is the administrator.
func (u User) IsAdmin() bool { return u.Role == Administrator }

// MayShare reports whether the user's workers may make everyone's runs.
func (u User) MayShare() bool { return u.IsAdmin() || u.Role == Host }

// MayRun reports whether the user may submit jobs, start workers and add to histories.
func (u User) MayRun() bool { return u.MayShare() || u.Role == Member }

// Controls reports whether the user may cancel an owner's jobs, and get their logs and files.
func (u User) Controls(owner string) bool { return u.IsAdmin() || u.Name == owner }

// ErrDenied marks what valid credentials do not allow.
var ErrDenied = errors.New("not allowed")

// ErrReadOnly is what a reader is told who tries more.
var ErrReadOnly = fmt.Errorf("%w: these credentials can only read; ask the server's administrator for others",
	ErrDenied)

// NotOwner gives the error for touching another user's run.
func NotOwner(run, owner string) error {
	return fmt.Errorf("%w: run %s belongs to %s; ask its owner or the administrator", ErrDenied, run, Label(owner))
}

// A name is part of a folder's, also on a disk that ignores case.
var userName = text.LazyRegexp(`^[a-z0-9][a-z0-9._-]{0,31}$`)

// Check refuses a user to whom no credentials can be issued.
func (u User) Check() error {
	switch {
	case u.Name == Label(""):
		return fmt.Errorf("%s stands for the server's own access file; choose another name", u.Name)
	case !userName().MatchString(u.Name):
		return fmt.Errorf("%q is no name for a user; give up to 32 lower-case letters and digits, with . _ or - inside",
			u.Name)
	case u.Role != Host && u.Role != Member && u.Role != Reader:
		return fmt.Errorf("there is no role %q; give %s, %s or %s", u.Role, Reader, Member, Host)
	}
	return nil
}

// Holder gives the user that the file was issued to. It serves for early and clear
// errors only: the server goes by the token.
func (f File) Holder() User { return User{Name: f.User, Role: cmp.Or(f.Role, Administrator)} }
