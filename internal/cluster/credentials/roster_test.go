package credentials

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func loadRoster(t *testing.T, path, adminToken string) *Roster {
	t.Helper()
	r, err := LoadRoster(path, Identity{Token: adminToken, ViewToken: "view"})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTokenServesUntilItsUserIsRevokedOrTheIdentityRenewed(t *testing.T) {
	path, ada := filepath.Join(t.TempDir(), "users.json"), User{Name: "ada", Role: Member}
	file, grant := File{}.Issue(ada)
	_, viewToken, _ := strings.Cut(file.Dashboard, "token=")
	if err := loadRoster(t, path, "first").Add(grant); err != nil {
		t.Fatal(err)
	}
	if stored, _ := os.ReadFile(path); strings.Contains(string(stored), file.Token) {
		t.Error("the token is stored")
	}

	r := loadRoster(t, path, "first")
	if holder, _ := r.Holder(file.Token); holder != ada || !r.Viewer(viewToken) || r.Add(grant) == nil {
		t.Errorf("after a restart the token is that of %+v, or the link is void, or the name is free", holder)
	}
	if _, valid := r.Holder(viewToken); valid {
		t.Error("the dashboard's token does more than read")
	}
	if _, valid := loadRoster(t, path, "second").Holder(file.Token); valid {
		t.Error("the token outlives the server's identity")
	}

	if err := r.Revoke("ada"); err != nil {
		t.Fatal(err)
	}
	r = loadRoster(t, path, "first")
	for _, token := range []string{file.Token, viewToken, ""} {
		if _, valid := r.Holder(token); valid || r.Viewer(token) {
			t.Errorf("%q serves after the revocation", token)
		}
	}
	if err := r.Add(grant); err != nil {
		t.Error(err)
	}
}

func TestUnsoundUsersAreRefused(t *testing.T) {
	r := loadRoster(t, filepath.Join(t.TempDir(), "users.json"), "token")
	for _, u := range []User{
		{"", Member}, {"admin", Member}, {"Ada", Member}, {"a/b", Member}, {"..", Member}, {"a b", Member},
		{"ada", Administrator}, {"ada", ""},
	} {
		if r.Add(Grant{User: u}) == nil {
			t.Errorf("%+v was added", u)
		}
	}
}
