package assets

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"testing"
)

var trayIcons = map[string]*TrayIcon{"fine": Fine, "paused": Paused, "attention": Attention}

func decode(t *testing.T, data []byte, size int) image.Image {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	if got := picture.Bounds().Size(); got != image.Pt(size, size) {
		t.Fatalf("the picture is %v, want %d square", got, size)
	}
	return picture
}

// count says how many pixels of a tray icon match.
func count(match func(x, y int) bool) (n int) {
	for i := range 32 * 32 {
		if match(i%32, i/32) {
			n++
		}
	}
	return n
}

func TestExtensionIcons(t *testing.T) {
	for _, size := range []int{16, 32, 48, 128} {
		data, err := fs.ReadFile(ExtensionIcons, fmt.Sprintf("icon-%d.png", size))
		if err != nil {
			t.Fatal(err)
		}
		decode(t, data, size)
	}
}

func TestAppIconIsWellFormed(t *testing.T) {
	length := func(chunk []byte) int { return int(binary.BigEndian.Uint32(chunk[4:])) }
	if string(AppIcon[:4]) != "icns" || length(AppIcon) != len(AppIcon) {
		t.Fatalf("the header is %q in a file of %d bytes", AppIcon[:8], len(AppIcon))
	}
	sizes := map[string]int{"ic11": 32, "ic12": 64, "ic07": 128, "ic08": 256, "ic13": 256, "ic09": 512, "ic14": 512}
	for rest := AppIcon[8:]; len(rest) > 0; rest = rest[length(rest):] {
		kind := string(rest[:4])
		decode(t, rest[8:length(rest)], sizes[kind])
		delete(sizes, kind)
	}
	if len(sizes) > 0 {
		t.Errorf("missing: %v", sizes)
	}
}

func TestTemplatesDifferByShapeAlone(t *testing.T) {
	solid := func(picture image.Image, x, y int) bool {
		_, _, _, alpha := picture.At(x, y).RGBA()
		return alpha > 0x8000
	}
	for first := range trayIcons {
		for second := range trayIcons {
			a, b := decode(t, trayIcons[first].Template, 32), decode(t, trayIcons[second].Template, 32)
			different := count(func(x, y int) bool { return solid(a, x, y) != solid(b, x, y) })
			if first != second && different < 64 {
				t.Errorf("%s and %s differ in only %d pixels", first, second, different)
			}
		}
	}
}

// systray keeps the low byte of each premultiplied 16-bit channel, which turns every translucent
// colour but black into noise.
func TestPanelIconsAreTranslucentOnlyInBlack(t *testing.T) {
	for name, icon := range trayIcons {
		picture := decode(t, icon.Panel, 32)
		noisy := count(func(x, y int) bool {
			r, g, b, alpha := picture.At(x, y).RGBA()
			return alpha < 0xffff && r+g+b > 0
		})
		if noisy > 0 {
			t.Errorf("%s has %d translucent coloured pixels", name, noisy)
		}
	}
}
