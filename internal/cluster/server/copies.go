package server

import (
	"context"
	"fmt"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transfer"
)

// appCopy is a user's copy of an app of the administrator's.
type appCopy struct{ id, of protocol.AppID }

// own gives the user's registration of an app that they call over HTTP. One of the administrator's
// is first copied into their account, since their workers reach no other.
func (a *account) own(ctx context.Context, app *registered) (protocol.AppID, error) {
	if app.User == a.name {
		return app.id, nil
	}

	a.copying.Lock()
	defer a.copying.Unlock()
	if latest := a.copies[app.Key()]; latest.of == app.id {
		return latest.id, nil
	}

	s := a.server
	e, err := s.file.Registration(app.id)
	if err != nil {
		return "", err
	}
	if err := transfer.Copy(ctx, s.conn, a.conn, e.Files); err != nil {
		return "", fmt.Errorf("cannot copy the files of %s: %w", app.Spec.Name, err)
	}

	e.User, e.Copy = a.name, true
	copied, err := s.keep(e)
	if err == nil {
		a.copies[app.Key()] = appCopy{id: copied.App, of: app.id}
	}
	return copied.App, err
}
