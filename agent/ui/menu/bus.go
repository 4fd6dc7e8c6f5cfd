package menu

import (
	"context"
	"fmt"
	"time"

	"github.com/godbus/dbus/v5"
)

// desktopTimeout bounds each wait for the desktop to answer.
const desktopTimeout = 5 * time.Second

// sessionBus opens a connection of the caller's own. Unlike dbus.SessionBus it never launches a
// bus, which would outlive us and have no desktop on it.
func sessionBus(ctx context.Context) (*dbus.Conn, error) {
	bus, err := dbus.SessionBusPrivateNoAutoStartup()
	if err != nil {
		return nil, fmt.Errorf("there is no D-Bus session bus: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, desktopTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { bus.Close() })()
	if err = bus.Auth(nil); err == nil {
		err = bus.Hello()
	}
	if err != nil {
		bus.Close()
		return nil, fmt.Errorf("the D-Bus session bus does not answer: %w", err)
	}
	return bus, nil
}
