package chat

import (
	"strings"

	"tabwarden/agent/model"
	"tabwarden/agent/model/plain"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/access"
	"tabwarden/agent/sites/consent"
)

// siteNotice words a block, or an answer about a site. It is "" for any other event.
func siteNotice(event activity.Event) string {
	site := plain.Line(event.Site, 300)
	switch {
	case event.Kind == "blocked": // With no address, so that a page's many requests make one line.
		return "A request was blocked: " + strings.TrimSuffix(plain.Line(event.Why, 300), ".") + ". That is the person's choice: do not look for a way round it."
	case event.Kind != "answered":
		return ""
	case event.Method != "":
		return writeNotice(event)
	case event.Why == consent.Yes || event.Why == consent.HandedOver:
		return "The person said yes: you may use " + site + ". Load the page again if it failed."
	case event.Why == consent.No:
		return "The person said no to your using " + site + ". Go on without it."
	case event.Why == consent.Silence:
		return "The person did not answer whether you may use " + site + ", so it stays closed. Tell them in the chat if you need it."
	}
	return "You may no longer use " + site + " without asking: the person's yes has ended."
}

func writeNotice(event activity.Event) string {
	write := plain.Line(event.Method+" "+event.URL, 300)
	switch {
	case event.Method == access.Socket && strings.HasPrefix(event.Why, consent.Yes):
		return "The person said yes to " + write + ". Load the page again if it has not connected."
	case strings.HasPrefix(event.Why, consent.Yes):
		return "The person said yes to " + write + ", and it has been sent. Do not repeat it."
	case event.Why == consent.No:
		return "The person said no to " + write + ", so it was not sent. Do not look for a way round that."
	case event.Why == consent.Silence:
		return "The person did not answer about " + write + " within five minutes, so it was not sent."
	}
	return write + " was not sent: " + plain.Line(event.Why, 100) + "."
}

// waitingWrites lists the writes of a session that wait for the person.
func waitingWrites(asks []model.Ask, session string) (writes []string) {
	for _, ask := range asks {
		if ask.Session == session && ask.Write != nil {
			writes = append(writes, plain.Line(ask.Write.Method+" "+ask.Write.Place, 300))
		}
	}
	return writes
}

// awaited says which sites a session is still waiting for, which explains a call that has timed out.
func awaited(asks []model.Ask, session string) string {
	if writes := waitingWrites(asks, session); len(writes) > 0 {
		return strings.Join(writes, " and ") + " waits for the person's yes, and will be sent if they give it. Do not repeat it or leave the page: wait, and look again."
	}
	var sites []string
	for _, ask := range asks {
		if ask.Session == session && ask.Site != "" {
			sites = append(sites, plain.Line(ask.Site, 300))
		}
	}
	if len(sites) == 0 {
		return ""
	}
	return "The person has been asked whether you may use " + strings.Join(sites, " and ") + ", and has yet to answer. Try again when they have."
}
