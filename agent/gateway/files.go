package gateway

import (
	"os"

	"tabwarden/agent/browser/private"
	"tabwarden/agent/home/config"
	"tabwarden/agent/sites/hidden"
)

// Files knows the folders that sessions are kept from, and those that are their own. Its functions
// must not wait, and may be nil.
type Files struct {
	// Hidden lists the folders that no session may read or write.
	Hidden func() hidden.Folders
	// ChatFolders lists the folders in which a session's chats work and keep their output.
	ChatFolders func(session string) []string
	// DownloadFolder names the folder for a session's clients that name none, or "" to leave files where they land.
	DownloadFolder func(session string) string
}

func (f *Files) downloadFolder(session string) string {
	if f.DownloadFolder == nil {
		return ""
	}
	return f.DownloadFolder(session)
}

func (f *Files) hiddenFolders() (folders hidden.Folders) {
	if f.Hidden != nil {
		folders = f.Hidden()
	}
	for _, profile := range private.Profiles() {
		folders = append(folders, hidden.Folder{Path: profile, What: "a private Chrome's profile"})
	}
	return folders
}

// CheckUpload fails if a file or a folder is hidden from every session, or holds something that is.
func (f *Files) CheckUpload(path string) error { return f.hiddenFolders().Upload(path) }

// filesOf is what a session may not read.
func (g *Gateway) filesOf(session string) hidden.Folders {
	folders := g.hiddenFolders()
	home, err := os.UserHomeDir()
	if err != nil || g.rules.Get().Of(session).Allows(config.Files) {
		return folders
	}
	var open []string
	if g.ChatFolders != nil {
		open = g.ChatFolders(session)
	}
	return append(folders, hidden.Personal(home, open)...)
}

// checkAddress fails if an address is of a file that is hidden from sessions.
func (g *Gateway) checkAddress(session, address string) error {
	if !hidden.IsLocal(address) {
		return nil
	}
	return g.filesOf(session).Address(address)
}
