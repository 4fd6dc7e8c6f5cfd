package chat

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// outputFolder is where a chat's downloads go: the folder in which Playwright MCP keeps its own
// files, since that is one that the model may read and upload from.
func outputFolder(command []string) string {
	folder := os.Getenv("PLAYWRIGHT_MCP_OUTPUT_DIR")
	for i, word := range command {
		if value, ok := strings.CutPrefix(word, "--output-dir="); ok {
			folder = value
		} else if word == "--output-dir" && i+1 < len(command) {
			folder = command[i+1]
		}
	}
	const usual = ".playwright-mcp"
	// Claude Desktop starts its servers in the root folder.
	if here, _ := os.Getwd(); folder == "" && here != "/" && unix.Access(here, unix.W_OK) == nil {
		folder = usual
	}
	if path, err := filepath.Abs(folder); folder != "" && err == nil {
		return path
	}
	return filepath.Join(os.TempDir(), usual)
}
