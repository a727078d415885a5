package credentials

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/surtune/surtune/internal/store/atomicfile"
)

// Digest stands for a token, which cannot be had from it.
type Digest string

func digestOf(token string) Digest { return Digest(fmt.Sprintf("%x", sha256.Sum256([]byte(token)))) }

// Grant is what a server knows of a user's credentials. It holds no secret.
type Grant struct {
	User
	Token     Digest `json:"token,omitempty"`
	ViewToken Digest `json:"view_token,omitempty"` // of the dashboard's link
}

// Issue draws a user's credentials for the server of the administrator's file. They work once it has the grant.
func (f File) Issue(u User) (File, Grant) {
	token, viewToken := rand.Text(), rand.Text()
	f.User, f.Role, f.Token, f.NATS.Token = u.Name, u.Role, token, token
	f.Dashboard = DashboardLink(f.HTTP, viewToken)
	return f, Grant{User: u, Token: digestOf(token), ViewToken: digestOf(viewToken)}
}

// DashboardLink gives the link that opens the dashboard at an HTTP address.
func DashboardLink(address, viewToken string) string { return address + "/?token=" + viewToken }

// Roster is a server's users. A revoked one stays in it, since their files do. It is safe for concurrent use.
type Roster struct {
	path  string
	admin Grant

	mu     sync.RWMutex
	grants []Grant
}

type rosterFile struct {
	Format int `json:"format"`
	// Issuer is the administrator's token. A new identity thus revokes everyone.
	Issuer Digest  `json:"issuer"`
	Users  []Grant `json:"users"`
}

// LoadRoster reads the users at path, if there are any.
func LoadRoster(path string, id Identity) (*Roster, error) {
	r := &Roster{path: path, admin: Grant{User: Admin(), Token: digestOf(id.Token), ViewToken: digestOf(id.ViewToken)}}
	data, err := ReadSecret(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return nil, err
	}

	var stored rosterFile
	switch err := json.Unmarshal(data, &stored); {
	case stored.Format > format:
		return nil, fmt.Errorf("%s has format %d, from a newer surtune; upgrade this one", path, stored.Format)
	case err != nil || stored.Format == 0:
		return nil, fmt.Errorf("%s is damaged; remove it, and add the users again under the same names", path)
	}

	for _, g := range stored.Users {
		if stored.Issuer != r.admin.Token {
			g = revoked(g.Name)
		}
		r.grants = append(r.grants, g)
	}
	return r, nil
}

func revoked(name string) Grant { return Grant{User: User{Name: name, Role: Revoked}} }

// Users lists the administrator, and then the others in the order in which they were first added.
func (r *Roster) Users() []User {
	r.mu.RLock()
	defer r.mu.RUnlock()

	users := []User{r.admin.User}
	for _, g := range r.grants {
		users = append(users, g.User)
	}
	return users
}

func (r *Roster) find(matches func(Grant) bool) (User, bool) {
	if matches(r.admin) {
		return r.admin.User, true
	}

	r.mu.RLock()
	defer r.mu.RUnlock()
	if i := slices.IndexFunc(r.grants, matches); i >= 0 {
		return r.grants[i].User, true
	}
	return User{}, false
}

// Named gives a user with their present role.
func (r *Roster) Named(name string) (u User, known bool) {
	return r.find(func(g Grant) bool { return g.Name == name })
}

// Holder gives the user whose token this is. Digests are compared, so the time taken tells nothing of a token.
func (r *Roster) Holder(token string) (u User, valid bool) {
	digest := digestOf(token)
	return r.find(func(g Grant) bool { return g.Token == digest })
}

// Viewer reports whether a token is that of some user's link to the dashboard.
func (r *Roster) Viewer(token string) bool {
	digest := digestOf(token)
	_, valid := r.find(func(g Grant) bool { return g.ViewToken == digest })
	return valid
}

// Add admits a new user, or one who was revoked.
func (r *Roster) Add(g Grant) error {
	if err := g.Check(); err != nil {
		return err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	switch i := r.index(g.Name); {
	case i < 0:
		return r.save(append(slices.Clone(r.grants), g))
	case r.grants[i].Role == Revoked:
		return r.replace(i, g)
	}
	return fmt.Errorf("%s has credentials already; to replace them, first run `surtune user revoke %s`", g.Name, g.Name)
}

// Revoke makes a user's tokens void.
func (r *Roster) Revoke(name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()

	i := r.index(name)
	if i < 0 {
		return fmt.Errorf("no credentials were issued to %q; `surtune user list` names the users", name)
	}
	return r.replace(i, revoked(name))
}

func (r *Roster) index(name string) int {
	return slices.IndexFunc(r.grants, func(g Grant) bool { return g.Name == name })
}

func (r *Roster) replace(i int, g Grant) error {
	grants := slices.Clone(r.grants)
	grants[i] = g
	return r.save(grants)
}

// save lets a change count only once it is on disk.
func (r *Roster) save(grants []Grant) error {
	data, err := json.Marshal(rosterFile{Format: format, Issuer: r.admin.Token, Users: grants})
	if err == nil {
		err = atomicfile.WriteSecret(r.path, data)
	}
	if err != nil {
		return fmt.Errorf("the server cannot write its list of users: %w", err)
	}
	r.grants = grants
	return nil
}
