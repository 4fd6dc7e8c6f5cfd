// Command story adds a finished session to a record of activity. From a time on, "crm" made 300 clicks,
// a minute apart. The 150th and the 200th led to writes, whose pictures are red and green.
//
//	story FILE TIME
package main

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"log"
	"os"
	"time"

	"tabwarden/agent/record/activity"
)

var writes = map[int]color.Color{150: color.RGBA{R: 200, A: 255}, 200: color.RGBA{G: 200, A: 255}}

func main() {
	start, err := time.Parse(time.RFC3339, os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	recorder := &activity.Recorder{Log: &activity.Log{Path: os.Args[1]}}
	for n := 1; n <= 300; n++ {
		at, page := start.Add(time.Duration(n)*time.Minute), fmt.Sprintf("https://crm.example/customers/%d", n)
		click := activity.Did(at, "crm", 1, page, "click", fmt.Sprintf("<b>Row %d</b>", n))
		err := recorder.Log.Add(click)
		if err != nil {
			log.Fatal(err)
		}
		if colour, wrote := writes[n]; wrote {
			write := activity.Sent(at.Add(time.Second), "crm", 1, "POST", page)
			write.Label, write.Status, write.Picture = click.Label, 302, recorder.Keep(picture(colour))
			recorder.Record(write)
			recorder.Flush()
		}
	}
	err = recorder.Log.Close()
	if err != nil {
		log.Fatal(err)
	}
}

func picture(colour color.Color) []byte {
	var data bytes.Buffer
	plain := image.NewRGBA(image.Rect(0, 0, 640, 400))
	draw.Draw(plain, plain.Bounds(), image.NewUniform(colour), image.Point{}, draw.Src)
	_ = jpeg.Encode(&data, plain, nil) // A buffer takes it all.
	return data.Bytes()
}
