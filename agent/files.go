package agent

import (
	"context"

	"tabwarden/agent/api"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/hidden"
)

// hiddenFolders has the profile both as it is set and as Chrome was last seen with it.
func (a *agent) hiddenFolders() hidden.Folders {
	const profile = "Chrome's profile"
	return hidden.Folders{
		{Path: a.settings.Current.Get().Config.Chrome.Profile, What: profile},
		{Path: a.supervisor.Snapshot.Get().Config.Chrome.Profile, What: profile},
		{Path: string(a.Home), What: "tabwarden's home"},
	}
}

func (a *agent) fileActions() actions {
	return actions{api.Upload: withNoResult(func(_ context.Context, action api.Action) error {
		if err := a.gateway.CheckUpload(action.Path); err != nil {
			a.record(activity.Blocked(action.Session, 0, action.Path, err.Error()))
			return err
		}
		if action.DryRun {
			return nil
		}
		tab, _ := a.supervisor.Snapshot.Get().Strip.Tab(action.Tab)
		a.record(activity.Uploaded(action.Session, tab.ID, tab.URL, action.Path))
		return nil
	})}
}
