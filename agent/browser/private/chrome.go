package private

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"tabwarden/chrome/cdp"
)

const startTimeout = 25 * time.Second

// ErrEnded is the error of a call to a private Chrome that has ended.
var ErrEnded = errors.New("the session's private Chrome has ended")

// Chrome is one run of a private Chrome. Each user opens a browser session of its own within Conn.
type Chrome struct {
	*cdp.Conn
	*census
	process *process
}

func start(command func(context.Context) ([]string, error), census *census) (*Chrome, error) {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	line, err := command(ctx)
	if err != nil {
		return nil, err
	}
	p, err := launch(line)
	if err != nil {
		return nil, err
	}
	census.folder = p.downloads()
	c := &Chrome{Conn: cdp.Connect(p.from, p.to, census.Note), census: census, process: p}
	c.Send("", "Browser.setDownloadBehavior", cdp.Object{"behavior": "default", "eventsEnabled": true})
	if err := c.Call(ctx, "", "Target.setDiscoverTargets", cdp.Object{"discover": true, "filter": []cdp.Object{{}}}, nil); err != nil {
		c.Close()
		p.end()
		return nil, err
	}
	return c, nil
}

// Folder is deleted when the Chrome ends.
func (c *Chrome) Folder() string { return c.process.folder }

// Profiles lists the profile folder of each private Chrome.
func Profiles() []string {
	profiles, _ := filepath.Glob(filepath.Join(folderRoot, folderPrefix+"*", "profile")) // The pattern is good.
	return profiles
}
