// Command chromedp clicks a page's button with chromedp: chromedp ADDRESS URL.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"
)

func main() {
	ctx, disconnect := remote.NewAllocator(context.Background(), os.Args[1])
	defer disconnect()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()
	if err := chromedp.Do(ctx, chromedp.Navigate(os.Args[2]), chromedp.Click("//button")); err != nil {
		log.Fatal(err)
	}
	fmt.Println("button:", must(chromedp.Run(ctx, chromedp.Text("//button"))))
	fmt.Println("screenshot:", string(must(chromedp.Run(ctx, chromedp.CaptureScreenshot()))[1:4]))
	for _, target := range must(chromedp.Targets(ctx)) {
		fmt.Println("tab:", target.URL)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
