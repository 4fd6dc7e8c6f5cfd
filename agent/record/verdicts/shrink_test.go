package verdicts

import (
	"bytes"
	"crypto/rand"
	"image"
	"image/jpeg"
	"testing"
)

func TestNoisyPictureIsMadeToFit(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 2400, 800))
	_, _ = rand.Read(noise.Pix)
	var large bytes.Buffer
	ok(t, jpeg.Encode(&large, noise, nil))
	small, err := shrink(large.Bytes())
	ok(t, err)
	size, err := jpeg.DecodeConfig(bytes.NewReader(small))
	ok(t, err)
	if large.Len() <= MaxPictureBytes || len(small) > MaxPictureBytes || size.Width < 600 || size.Width != 3*size.Height {
		t.Errorf("%d bytes became %d, at %d by %d", large.Len(), len(small), size.Width, size.Height)
	}
}
