package server

import (
	"context"
	"fmt"

	"github.com/surtune/surtune/internal/cluster/protocol"
	"github.com/surtune/surtune/internal/cluster/transfer"
)

// own gives the user's registration of an app that they call over HTTP. One of the administrator's
// is first copied into their account, since their workers reach no other.
func (a *account) own(ctx context.Context, app *registered) (protocol.AppID, error) {
	if app.user == a.name {
		return app.id, nil
	}

	a.copying.Lock()
	defer a.copying.Unlock()
	if id := a.copies[app.id]; id != "" {
		return id, nil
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
	a.copies[app.id] = copied.App
	return copied.App, err
}
