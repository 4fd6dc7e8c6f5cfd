package selftest

import (
	"context"
	"errors"

	"tabwarden/agent/api"
)

// lentSession has the person's tabs for a moment. With no port, only a session can open or close one.
const lentSession = "person"

// person is a browser that has every tab, and whose own are no session's.
type person struct {
	*devtools // of lentSession
	agent     api.Client
}

func (p person) tab(ctx context.Context, page string) (int, error) {
	listed, err := api.Do(ctx, p.agent, api.List{})
	for _, tab := range listed.Tabs {
		if tab.Target == page {
			return tab.ID, nil
		}
	}
	return 0, errors.Join(errors.New("the page has no tab"), err)
}

func (p person) open(ctx context.Context, name string) (string, error) {
	page, err := p.devtools.open(ctx, name)
	if err != nil {
		return "", err
	}
	tab, err := p.tab(ctx, page)
	if err != nil {
		return "", err
	}
	return page, errors.Join(api.Send(ctx, p.agent, api.Release{Tab: tab}), api.Send(ctx, p.agent, api.Show{Tab: tab}))
}

func (p person) pages(ctx context.Context) (map[string]string, error) {
	listed, err := api.Do(ctx, p.agent, api.List{})
	names := map[string]string{}
	for _, tab := range listed.Tabs {
		names[tab.Target] = pageName(tab.URL)
	}
	return names, err
}

func (p person) close(ctx context.Context, page string) error {
	tab, err := p.tab(ctx, page)
	if err != nil {
		return err
	}
	return errors.Join(api.Send(ctx, p.agent, api.Claim{Session: lentSession, Tab: tab}), api.Send(ctx, p.agent, api.Close{Tab: tab}))
}
