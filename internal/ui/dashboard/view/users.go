package view

import (
	"slices"

	"github.com/surtune/surtune/internal/cluster/credentials"
	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/store/record"
)

// usersOf sums an app's runs by user, as `user list` does over all apps. The administrator's name is empty.
func usersOf(runs []record.Run) (users []protocol.Usage) {
	places := map[string]int{}
	for i := range runs {
		name := runs[i].User
		if _, known := places[name]; !known {
			places[name], users = len(users), append(users, protocol.Usage{User: credentials.User{Name: name}})
		}
		users[places[name]].Charge(runs[i])
	}
	return slices.DeleteFunc(users, func(u protocol.Usage) bool { return u.Calls == 0 })
}
