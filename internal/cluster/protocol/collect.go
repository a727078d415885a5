package protocol

import "time"

// Collect asks a server what it can remove from the object stores: the administrator's request
// covers everyone's, and a user's their own.
const Collect Route[Collection, []StoreUse] = "collect"

// Collection says how far to go.
type Collection struct {
	Remove bool   `json:"remove,omitempty"` // or else only tell
	Quota  *int64 `json:"quota,omitempty"`  // in bytes, in place of the server's
}

// StoreUse is one user's object store, as `gc --json` prints it. Sizes are in bytes.
type StoreUse struct {
	User  string `json:"user,omitempty"` // empty for the administrator
	Quota int64  `json:"quota"`
	// Needed is what jobs, apps and stored runs refer to.
	Needed int64 `json:"needed"`
	// Recent is what is too new to be judged.
	Recent int64 `json:"recent"`
	// Spare is what nothing needs, but may save a run or a transfer, and fits the quota.
	Spare   int64     `json:"spare"`
	Garbage []Garbage `json:"garbage"`
}

// Garbage is an object that can be removed, or has been.
type Garbage struct {
	Name    string    `json:"name,omitempty"`
	Size    int64     `json:"size"`
	Written time.Time `json:"written"`
	Reason  string    `json:"reason"`
}

// GarbageSize sums the garbage.
func (u StoreUse) GarbageSize() (size int64) {
	for _, g := range u.Garbage {
		size += g.Size
	}
	return size
}
