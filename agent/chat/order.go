package chat

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"tabwarden/agent/home/config"
)

//go:embed tabs.cjs
var tabsScript []byte

// nodeOptions is the variable that has a server written for Node load tabs.cjs.
func nodeOptions(home config.Home) (string, error) {
	path := filepath.Join(home.Path(serversDir), fmt.Sprintf("tabs-%.4x.cjs", sha256.Sum256(tabsScript)))
	_, err := os.Stat(path)
	if err != nil {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = renameio.WriteFile(path, tabsScript, 0o600)
		}
	}
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path)
	return fmt.Sprintf(`NODE_OPTIONS=--require "%s" %s`, quoted, os.Getenv("NODE_OPTIONS")), err
}

// order goes to tabs.cjs with each call.
type order struct {
	Target   string `json:"target"`   // of the call's current tab. With none, a call that needs a tab opens one.
	Expected bool   `json:"expected"` // the tab is in the strip, so it is worth a short wait
	Required bool   `json:"required"` // the call must not be made without it
	Folder   string `json:"folder"`   // from which the names of files start
}

// report comes from tabs.cjs with each result.
type report struct {
	Missing bool     // the order's tab is not there
	Target  string   // of the tab in which the call ended
	Open    []string // the targets of all tabs
	Listed  []string // those of the numbered list in the result, if it has one
	Modal   bool     // a dialog or a file chooser is open
}

// intent is what a call has to do with its caller's current tab.
type intent int

const (
	acts      intent = iota // in that tab, for all that we know
	navigates               // that tab, whose page is lost
	lists                   // the tabs
	opens                   // a tab
	selects                 // a tab
	closes                  // a tab
	leaves                  // the browser, to connect afresh at the next call
)

// intents has the tools of Playwright MCP and chrome-devtools-mcp.
var intents = map[string]intent{
	"browser_navigate": navigates, "browser_close": leaves,
	"browser_tabs list": lists, "browser_tabs new": opens, "browser_tabs select": selects, "browser_tabs close": closes,
	"list_pages": lists, "new_page": opens, "select_page": selects, "close_page": closes,
}

// arguments are those of a call. A struct would take "Paths" for "paths".
type arguments map[string]json.RawMessage

// argument is the zero value if it is absent or of another type, which the server then reports.
func argument[T any](all arguments, name string) (value T) {
	_ = json.Unmarshal(all[name], &value)
	return value
}

func intentOf(tool string, all arguments) intent {
	if tool == "browser_tabs" {
		tool += " " + argument[string](all, "action")
	}
	return intents[tool]
}

// leavesNothing says whether all that a tool does is in the page, and so outlasts the server.
// Others leave such things as a route, a recording or an emulated screen.
func leavesNothing(tool string) bool {
	return slices.Contains(strings.Fields(`click close console_messages drag drop evaluate file_upload fill_form find
		handle_dialog hover mouse_click_xy mouse_drag_xy mouse_move_xy mouse_wheel navigate navigate_back network_request
		network_requests pdf_save press_key select_option snapshot tabs take_screenshot type wait_for`), strings.TrimPrefix(tool, "browser_"))
}

const tabSchema = `{"type":"string","description":"Id of the tab to use. Default: your current tab."}`

// takesTab says whether a tool of the server's gets the parameter "tab".
func takesTab(tool string) bool {
	return strings.HasPrefix(tool, "browser_") && intents[tool] != leaves
}

func addedParameters(tool string) map[string]json.RawMessage {
	if !takesTab(tool) {
		return nil
	}
	return map[string]json.RawMessage{"tab": json.RawMessage(tabSchema)}
}
