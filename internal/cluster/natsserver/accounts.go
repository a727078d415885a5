package natsserver

import (
	"crypto/subtle"
	"math"
	"sync"

	"github.com/nats-io/nats-server/v2/server"
)

// Admission is what a client may do.
type Admission struct {
	// Holder names the client for Disconnect.
	Holder string
	// Account is the NATS account that it enters; "" is the global one. No subject,
	// stream or object of one account can be reached from another.
	Account string
	// Publish and Subscribe, unless nil, are the only subjects that it may use there.
	Publish, Subscribe []string
}

// Admit judges the token of a client that connects, and the user name that it gives with that.
type Admit func(token, user string) (a Admission, ok bool)

// authenticator lets clients into their accounts.
type authenticator struct {
	owner *Server
	admit Admit
	// mu keeps a client that was admitted just before a revocation from being missed by Disconnect.
	mu sync.Mutex
}

// Check is a server.Authentication's.
func (a *authenticator) Check(c server.ClientAuthentication) bool {
	a.mu.Lock()
	defer a.mu.Unlock()

	given := c.GetOpts()
	admission, ok := a.judge(given.Token, given.Username)
	if !ok {
		return false
	}
	account, err := a.account(admission.Account)
	if err != nil {
		return false
	}

	user := &server.User{Username: holderPrefix + admission.Holder, Account: account}
	if admission.Publish != nil {
		user.Permissions = &server.Permissions{
			Publish:   &server.SubjectPermission{Allow: admission.Publish},
			Subscribe: &server.SubjectPermission{Allow: admission.Subscribe},
		}
	}
	c.RegisterUser(user)
	return true
}

// holderPrefix keeps a name from being empty, in which case NATS would keep the one that the client gave.
const holderPrefix = "holder-"

// judge lets the server's own process into any account.
func (a *authenticator) judge(token, user string) (Admission, bool) {
	if subtle.ConstantTimeCompare([]byte(token), []byte(a.owner.token)) == 1 {
		return Admission{Account: user}, true
	}
	return a.admit(token, user)
}

// account opens an account, with the streams that it has on disk, when its first client comes.
func (a *authenticator) account(name string) (*server.Account, error) {
	if name == "" {
		return a.owner.server.GlobalAccount(), nil
	}

	account, _ := a.owner.server.LookupOrRegisterAccount("user-" + name)
	if account.JetStreamEnabled() {
		return account, nil
	}
	return account, account.EnableJetStream(nil, nil)
}

// Disconnect drops a holder's connections. They are judged anew if they come back.
func (s *Server) Disconnect(holder string) error {
	s.auth.mu.Lock()
	open, err := s.server.Connz(&server.ConnzOptions{User: holderPrefix + holder, Username: true, Limit: math.MaxInt32})
	s.auth.mu.Unlock()
	if err != nil {
		return err
	}

	for _, c := range open.Conns {
		_ = s.server.DisconnectClientByID(c.Cid) // it may have left by itself
	}
	return nil
}
