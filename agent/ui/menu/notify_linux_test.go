package menu

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
)

func TestNotifyKeepsTextAsText(t *testing.T) {
	for capability, body := range map[string]string{
		"body-markup": "&lt;b&gt;Q&amp;A&lt;/b&gt; \ufffd",
		"body":        "<b>Q&A</b> \ufffd",
	} {
		t.Run(capability, func(t *testing.T) {
			server := newDesktop(t).notifier(t, capability)
			check(t, Notify(t.Context(), "a\x00<b>", "<b>Q&A</b>\n\xff", nil))
			if diff := cmp.Diff(notice{1, "a <b>", body, []string{}}, receive(t, server.shown)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOnlyTheClickedNotificationCallsBack(t *testing.T) {
	d := newDesktop(t)
	server := d.notifier(t, "actions")
	before := goleak.IgnoreCurrent()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	clicks, ids := make(chan string, 3), map[string]uint32{}
	for _, name := range []string{"dismissed", "clicked", "ignored"} {
		check(t, Notify(ctx, name, "", func() { clicks <- name }))
		shown := receive(t, server.shown)
		if len(shown.Actions) != 2 || shown.Actions[0] != "default" {
			t.Fatalf("actions: %q", shown.Actions)
		}
		ids[name] = shown.ID
	}

	check(t, d.bus.Emit(notificationsPath, notifications+".NotificationClosed", ids["dismissed"], uint32(2)))
	check(t, d.bus.Emit(notificationsPath, notifications+".ActionInvoked", ids["clicked"], "default"))
	if got := receive(t, clicks); got != "clicked" {
		t.Errorf("the %s one called back", got)
	}
	cancel()
	eventually(t, "the ignored one to be withdrawn", func() bool { return receive(t, server.withdrawn) == ids["ignored"] })
	goleak.VerifyNone(t, before)
	if len(clicks) > 0 {
		t.Errorf("the %s one called back", <-clicks)
	}
}

func TestOnlyTheButtonThatIsPressedAnswers(t *testing.T) {
	d := newDesktop(t)
	server := d.notifier(t, "actions")
	pressed := make(chan string, 3)
	press := func(label string) Button { return Button{label, func() { pressed <- label }} }
	for _, label := range []string{"Show", AllowLabel, RefuseLabel} {
		check(t, Notify(t.Context(), "shop asks", "", press("Show").Pressed, press(AllowLabel), press(RefuseLabel)))
		shown := receive(t, server.shown)
		key := shown.Actions[slices.Index(shown.Actions, label)-1]
		check(t, d.bus.Emit(notificationsPath, notifications+".ActionInvoked", shown.ID, key))
		if got := receive(t, pressed); got != label || (key == "default") != (label == "Show") {
			t.Errorf("%q, whose key is %q, answered %q", label, key, got)
		}
	}
}

func TestNotifyWithNoServerFails(t *testing.T) {
	newDesktop(t)
	if err := Notify(t.Context(), "a", "b", nil); err == nil || !strings.Contains(err.Error(), notifications) {
		t.Errorf("got %v", err)
	}
}

func TestAvailable(t *testing.T) {
	newDesktop(t)
	check(t, Available(t.Context()))

	launched := fakeTool(t, "dbus-launch", `echo launched >"$out"`)
	addresses := []string{"unix:path=" + filepath.Join(t.TempDir(), "gone")}
	// With no address godbus looks here, and a developer's own bus is not ours to touch.
	if found, _ := filepath.Glob(fmt.Sprintf("/run/user/%d/*bus*", os.Getuid())); len(found) == 0 {
		addresses = append(addresses, "", "autolaunch:")
	}
	for _, address := range addresses {
		t.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
		if err := Available(t.Context()); err == nil || !strings.Contains(err.Error(), "session bus") {
			t.Errorf("at %q: got %v", address, err)
		}
	}
	if contents(launched) != "" {
		t.Error("dbus-launch was run")
	}
}
