package chat

import (
	"strings"
	"testing"

	"tabwarden/agent/api"
	"tabwarden/agent/model"
	"tabwarden/agent/record/activity"
	"tabwarden/agent/sites/consent"
)

func (s *scene) hears(events ...activity.Event) *scene {
	update := s.now.Get()
	update.Events = events
	return s.sees(update)
}

func TestAChatIsToldOfEachAnswer(t *testing.T) {
	for answer, want := range map[string]string{
		consent.Yes: "said yes", consent.HandedOver: "said yes", consent.No: "said no", consent.Silence: "did not answer",
		consent.Withdrawn: "no longer", consent.Ended: "no longer",
	} {
		update := running(1)
		update.Events = []activity.Event{activity.Answered("shop", "mail.example", answer)}
		for _, view := range []api.Update{update, privateView(update)} {
			newScene(t).sees(view).calls(list, "made", want, "mail.example").calls(list, "made")
		}
	}
}

func TestAPagesManyBlockedRequestsMakeOneNotice(t *testing.T) {
	const why = `bank.example is closed to this session by deny = "bank.example" under [sites]`
	_, told := newScene(t).hears(
		activity.Blocked("shop", 1, "https://bank.example/a", why), activity.Blocked("shop", 1, "https://bank.example/b", why),
	).use("snapshot")
	if strings.Count(told, why) != 1 {
		t.Errorf("told %q", told)
	}
}

func TestAChatIsToldWhatItStillWaitsFor(t *testing.T) {
	update := running(1)
	update.Status.Asks = []model.Ask{{Session: "post", Site: "social.example"}, {Session: "shop", Message: "Solve it"}}
	s := newScene(t).sees(update).calls(list, "made")
	update.Status.Asks = append(update.Status.Asks, model.Ask{Session: "shop", Site: "mail.example"})
	s.sees(update).calls(list, "made", "whether you may use mail.example, and has yet to answer")
}
