// Command rod clicks a page's button with rod: rod ENDPOINT-OR-PORT URL.
package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
)

func main() {
	address := os.Args[1]
	if !strings.HasPrefix(address, "ws://") {
		address = launcher.MustResolveURL(address)
	}
	browser := rod.New().ControlURL(address).MustConnect()
	page := browser.MustPage(os.Args[2]).MustWaitLoad()

	// Another client of the session makes the gateway check on this one.
	rod.New().ControlURL(address).MustConnect()

	fmt.Println("button:", page.MustElement("button").MustClick().MustText())
	fmt.Println("screenshot:", string(page.MustScreenshot()[1:4]))
	for _, page := range browser.MustPages() {
		fmt.Println("tab:", page.MustInfo().URL)
	}
}
