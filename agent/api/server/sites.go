package server

import (
	"context"
	"errors"
	"fmt"

	"tabwarden/agent/api"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model/web"
	"tabwarden/agent/sites/consent"
)

// HandleSites has the verbs with which the person lends a site, or keeps agents off it.
func HandleSites(mux *api.Mux, lender *consent.Lender) {
	api.Handle(mux, func(_ context.Context, r api.Allow) (api.Notes, error) {
		return withSite(r.Site, true, func(site string) error { return lender.Allow(r.Session, site) })
	})
	api.Handle(mux, func(_ context.Context, r api.Withdraw) (api.Notes, error) {
		return withSite(r.Site, true, func(site string) error { return lender.Withdraw(r.Session, site) })
	})
	api.Handle(mux, func(_ context.Context, r api.Confirm) (api.Notes, error) {
		if r.URL != "" {
			return notesOf(lender.AskBeforeWrites(web.WholeSiteOf(r.URL), r.On))
		}
		return withSite(r.Site, !r.On, func(site string) error { return lender.AskBeforeWrites(site, r.On) })
	})
	api.Handle(mux, func(_ context.Context, r api.KeepOff) (api.Notes, error) {
		if r.URL != "" {
			return notesOf(lender.KeepOff(web.WholeSiteOf(r.URL), r.On))
		}
		return withSite(r.Site, !r.On, func(site string) error { return lender.KeepOff(site, r.On) })
	})
}

func withSite(typed string, known bool, do func(site string) error) (api.Notes, error) {
	site, err := readSite(typed, known)
	if err != nil {
		return api.Notes{}, err
	}
	return notesOf(do(site))
}

// notesOf takes a change that is in force, but could not be saved, for a success that the person should know about.
func notesOf(err error) (api.Notes, error) {
	if errors.Is(err, settings.ErrUnsaved) {
		return api.Notes{Done: []string{err.Error()}}, nil
	}
	return api.Notes{}, err
}

// readSite leaves alone no site at all. One that is known already may be written as the status has it,
// even where that would be ambiguous as a new one, such as a machine's bare name.
func readSite(typed string, known bool) (string, error) {
	site, err := web.ReadSite(typed)
	switch {
	case err == nil:
		return site, nil
	case typed == "" || known && web.IsSite(typed):
		return typed, nil
	}
	return "", fmt.Errorf("%.80q %w", typed, err)
}
