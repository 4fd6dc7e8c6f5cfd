//go:build darwin && !cgo

package menu

import (
	"context"
	"errors"
)

// Available returns why no menu can be shown: AppKit needs cgo.
func Available(context.Context) error {
	return errors.New("this build has no tray: build tabwarden on a Mac, with cgo")
}

func runTray(ctx context.Context, _ Host) { <-ctx.Done() }
