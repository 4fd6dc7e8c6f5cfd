package menu

import (
	"fmt"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
)

// maxProfiles are listed, in a submenu.
const maxProfiles = 12

func profilesRow(status model.Status) row {
	return when(len(status.Profiles) > 0, row{label: fmt.Sprintf("%d profiles", len(status.Profiles))})
}

func profileEntry(p model.Profile) entry {
	if p.Chrome.Is(model.ChromeSigningIn) {
		return entry{p.Name, []row{button("Finish signing in to "+p.Name, api.SignIn{Profile: p.Name})}}
	}
	return entry{p.Name, []row{button(fmt.Sprintf("Show %s · %s", p.Name, words(p.Chrome.State)), api.OpenProfile{Profile: p.Name})}}
}
