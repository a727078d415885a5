package jobstore

import (
	"fmt"
	"testing"
	"time"

	"github.com/surtune/surtune/internal/cluster/protocol"
)

func TestStoredIDIsForgottenOnlyWhenBothOldAndFarFromTheLatest(t *testing.T) {
	f, now := open(t, newPath(t)), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	f.now, f.kept = func() time.Time { return now }, 3
	store := func(after time.Duration, ids ...protocol.ID) {
		for _, id := range ids {
			now = now.Add(after)
			must(t, f.Commit(nil, []Stored{{id, "h"}}))
		}
	}
	knows := func(want string, forgotten bool) {
		t.Helper()
		found, err := f.Find("", 100)
		got := ""
		for _, s := range found {
			if f.Has(s.ID) {
				got += string(s.ID)
			}
		}
		if got != want || err != nil || f.HasForgotten() != forgotten {
			t.Fatalf("it knows %s (%v), want %s; has forgotten: %v", got, err, want, f.HasForgotten())
		}
	}

	store(time.Hour, "a", "b", "c", "d", "e", "f", "g")
	knows("abcdefg", false) // many, but young
	store(Remembered, "h", "i", "j")
	knows("abcdefghij", false)
	store(Remembered, "k")
	knows("hijk", true)

	for i := range 10 {
		store(Remembered, protocol.ID(fmt.Sprint(i)))
	}
	knows("56789", true)
}

func TestIDsOfAFileWithNoGenerationAreKept(t *testing.T) {
	f := open(t, newPath(t))
	put(t, f, []byte("stored"), "old", []byte("h"))
	must(t, f.Commit([]Entry{entry("old", 1)}, []Stored{{"new", "h"}}))

	holds(t, f, "[] []")
	if !f.Has("old") || !f.Has("new") || f.HasForgotten() {
		t.Error("it has lost an ID")
	}
}
