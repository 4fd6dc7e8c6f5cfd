package verdicts

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
)

// shrink makes a JPEG fit the bound, with a lower quality first and then with fewer pixels.
func shrink(data []byte) ([]byte, error) {
	if len(data) <= MaxPictureBytes {
		return data, nil
	}
	decoded, err := jpeg.Decode(bytes.NewReader(data))
	picture, _ := decoded.(image.RGBA64Image) // as every image of the standard library is
	for ; err == nil; picture = halve(picture) {
		if picture.Bounds().Dx() > maxWidth {
			continue
		}
		var smaller bytes.Buffer
		err = jpeg.Encode(&smaller, picture, &jpeg.Options{Quality: 50})
		if err == nil && smaller.Len() <= MaxPictureBytes {
			return smaller.Bytes(), nil
		}
	}
	return nil, err
}

const maxWidth = 2000 // pixels, beyond which no page would fit

// halve averages each square of four pixels.
func halve(picture image.RGBA64Image) image.RGBA64Image {
	half := image.NewRGBA(image.Rectangle{Max: picture.Bounds().Size().Div(2)})
	for y := range half.Rect.Dy() {
		for x := range half.Rect.Dx() {
			var r, g, b uint16
			for corner := range 4 {
				c := picture.RGBA64At(2*x+corner%2, 2*y+corner/2)
				r, g, b = r+c.R/4, g+c.G/4, b+c.B/4
			}
			half.SetRGBA64(x, y, color.RGBA64{R: r, G: g, B: b, A: 0xffff})
		}
	}
	return half
}
