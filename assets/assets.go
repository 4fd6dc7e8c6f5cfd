// Package assets holds the icons, rendered from the sources in svg/.
package assets

import (
	"embed"
	"io/fs"
)

//go:generate ./generate.sh

// AppIcon is the app bundle's icon, an .icns file.
//
//go:embed app.icns
var AppIcon []byte

// ExtensionIcons holds icon-16.png, icon-32.png, icon-48.png and icon-128.png.
var ExtensionIcons = must(fs.Sub(files, "extension"))

// TrayIcon is one state of the menu's icon, as two 32x32 PNGs.
type TrayIcon struct {
	Template []byte // a black shape, which macOS tints
	Panel    []byte // a light shape with a black edge, for dark and light Linux panels alike
}

// The states of the menu's icon.
var (
	Fine      = trayIcon("fine")
	Paused    = trayIcon("paused")
	Attention = trayIcon("attention")
)

//go:embed extension tray
var files embed.FS

func trayIcon(state string) *TrayIcon {
	return &TrayIcon{
		Template: must(files.ReadFile("tray/" + state + "-template.png")),
		Panel:    must(files.ReadFile("tray/" + state + "-panel.png")),
	}
}

func must[T any](embedded T, err error) T {
	if err != nil {
		panic(err)
	}
	return embedded
}
