package quiet

import (
	"cmp"
	"net/url"
)

// strays follows the navigations of a tab that began and showed no new document. One may have led
// to another app. Chrome's question about that swallows every click until the tab goes to another site.
type strays struct {
	site     string
	underWay map[string]bool // by frame
	earlier  bool            // there was one on this site before those
}

// arrival is a frame's new document, in the protocol's terms.
type arrival struct{ ID, URL, DomainAndRegistry string }

func (s *strays) any() bool { return s.earlier || len(s.underWay) > 0 }

func (s *strays) began(frame string) {
	if s.underWay == nil {
		s.underWay = map[string]bool{}
	}
	s.earlier = s.earlier || s.underWay[frame]
	s.underWay[frame] = true
}

func (s *strays) arrived(a arrival, top bool) {
	if delete(s.underWay, a.ID); !top {
		return
	}
	site := a.DomainAndRegistry
	if address, err := url.Parse(a.URL); err == nil {
		site = cmp.Or(site, address.Hostname())
	}
	// The site that a tab showed before it was guarded is not known, and may be this one.
	*s = strays{site: site, earlier: s.any() && (site == s.site || s.site == "")}
}
