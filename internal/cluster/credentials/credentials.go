// Package credentials reads and writes the file with which clients and workers reach a server,
// and keeps that server's identity and users.
package credentials

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/surtune/surtune/internal/format/text"
	"github.com/surtune/surtune/internal/store/atomicfile"
)

// Variable is the environment variable that names the access file.
const Variable = "SURTUNE_SERVER"

const (
	format  = 1
	maxSize = 1 << 20
)

// File is all that it takes to use a server as one user.
type File struct {
	Format int    `json:"format"`
	Server string `json:"server"` // its ID, which is no secret
	NATS   NATS   `json:"nats"`

	// User and Role are empty in the administrator's file.
	User string `json:"user,omitempty"`
	Role Role   `json:"role,omitempty"`

	HTTP  string `json:"http,omitempty"` // the address of the JSON API and of UM-Bridge
	Token string `json:"token"`          // for HTTP
	// Certificate is the server's own, in PEM, for an HTTP address that starts with https.
	Certificate string `json:"certificate,omitempty"`
	Dashboard   string `json:"dashboard,omitempty"` // a link, with a token that can only read
}

// NATS says where a NATS server or cluster is, and how to be let in.
type NATS struct {
	URL      string `json:"url"` // several are joined by commas
	Token    string `json:"token,omitempty"`
	User     string `json:"user,omitempty"`
	Password string `json:"password,omitempty"`
	Creds    string `json:"creds,omitempty"` // the content of a .creds file
	// Authority holds, in PEM, the only certificates that are trusted. If it is empty, the system's are.
	Authority string `json:"authority,omitempty"`
	// Name is the name that the certificate must bear, if not the URL's host.
	Name string `json:"name,omitempty"`
}

// TLS gives the settings that every connection uses.
func (n NATS) TLS() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: n.Name}
	if n.Authority != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM([]byte(n.Authority)) {
			return nil, errors.New("its certificate is not in PEM")
		}
	}
	return config, nil
}

// Path gives the access file that the environment names, or "".
func Path() string { return os.Getenv(Variable) }

// Load reads an access file. It refuses one that others can read.
func Load(path string) (File, error) {
	var f File
	data, err := ReadSecret(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, fmt.Errorf("there is no access file %s; %s must name the one that `surtune serve --access FILE` wrote",
			path, Variable)
	case err != nil:
		return f, err
	}
	// The decoder's own message could quote a secret.
	switch err := json.Unmarshal(data, &f); {
	case f.Format > format:
		return f, fmt.Errorf("%s has format %d, from a newer surtune; upgrade this one", path, f.Format)
	case err != nil || f.Format == 0 || !validID(f.Server) || f.NATS.URL == "":
		return f, fmt.Errorf("%s is no access file; copy again the one that `surtune serve --access FILE` wrote", path)
	}
	return f, nil
}

// ReadSecret reads a small file that only its owner may be able to read.
func ReadSecret(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // it was only read
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; name a file", path)
	// A group may share one on purpose, and Kubernetes mounts secrets so.
	case info.Mode().Perm()&0o007 != 0:
		return nil, fmt.Errorf("anyone on this machine can read the secrets in %s; run `chmod 600` on it", path)
	}
	return io.ReadAll(io.LimitReader(f, maxSize))
}

// Save writes the file for its owner alone.
func (f File) Save(path string) error {
	f.Format = format
	data, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.WriteSecret(path, append(data, '\n'))
}

// Replaceable reports whether path is free, or holds an access file.
func Replaceable(path string) bool {
	data, err := os.ReadFile(path)
	var f File
	return errors.Is(err, fs.ErrNotExist) ||
		err == nil && (len(data) == 0 || json.Unmarshal(data, &f) == nil && validID(f.Server))
}

// External describes a user's own NATS servers. The file at auth holds a
// .creds file, user:password or a token; that at authority, if any, is PEM.
func External(url, auth, authority string) (NATS, error) {
	to := NATS{URL: url}
	data, err := ReadSecret(auth)
	if err != nil {
		return to, err
	}
	secret := strings.TrimSpace(text.Decode(data))
	switch user, password, paired := strings.Cut(secret, ":"); {
	case strings.Contains(secret, "-----BEGIN NATS USER JWT-----"):
		to.Creds = secret + "\n"
	case secret == "" || strings.Contains(secret, "\n"):
		return to, fmt.Errorf("%s must be a .creds file, or one line with user:password or a token", auth)
	case paired:
		to.User, to.Password = user, password
	default:
		to.Token = secret
	}
	if authority == "" {
		return to, nil
	}
	data, err = os.ReadFile(authority)
	if err != nil {
		return to, err
	}
	to.Authority = string(data)
	_, err = to.TLS()
	if err != nil || len(data) == 0 {
		return to, fmt.Errorf("%s holds no certificate in PEM", authority)
	}
	return to, nil
}
