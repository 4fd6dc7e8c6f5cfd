package gateway

import (
	"testing"

	"tabwarden/agent/sites/access"
	"tabwarden/chrome/cdp"
)

func TestAPauseStopsAllThatIsNotKnownToBeHarmless(t *testing.T) {
	for _, c := range []struct {
		rules  access.Rules
		paused bool
	}{
		{access.Rules{PausedAll: true}, true},
		{access.Rules{Paused: []string{"ours"}}, true},
		{access.Rules{Paused: []string{"theirs"}}, false},
	} {
		relay := newRelay(t, c.rules)
		for _, call := range [][2]string{
			{"Input.insertText", `{}`},
			{"FedCm.selectAccount", `{}`},
			{"Page.inventedLater", `{}`},
			{"Runtime.evaluate", `{"expression":"(() => { const module = {}; document.forms[0].submit() })()"}`},
			{"Page.addScriptToEvaluateOnNewDocument", `{"source":"//\rharm()"}`},
		} {
			if relay.passes(t, "own", call[0], call[1]) == c.paused {
				t.Errorf("%s with %+v: passes is %v", call[0], c.rules, c.paused)
			}
		}
		if !relay.passes(t, "own", "Fetch.continueRequest", `{}`) || !relay.passes(t, "own", "Page.addScriptToEvaluateOnNewDocument", `{"source":"//# sourceURL=x"}`) {
			t.Errorf("a harmless call is refused with %+v", c.rules)
		}
	}
}

func TestANewPagesScriptsWaitForThePauseToEnd(t *testing.T) {
	r := newRig(t)
	r.SetRules(access.Rules{Secret: "secret", PausedAll: true})
	c, own := r.connect()
	c.call(1, own, "Page.addScriptToEvaluateOnNewDocument", `{"source":"harm(1)"}`)
	c.call(2, own, "Page.addScriptToEvaluateOnNewDocument", `{"source":"harm(2)"}`)
	c.call(3, own, "Runtime.runIfWaitingForDebugger", `{}`)
	c.call(4, own, "Page.addScriptToEvaluateOnNewDocument", `{"source":"harm(3)"}`)
	c.expect(`{"id":3,"result"`)
	c.expect(`{"id":4,"error"`, "has paused session")
	if len(callsWith(r.chrome, "Page.addScriptToEvaluateOnNewDocument", `harm(`)) > 0 {
		t.Fatal("a script passed during the pause")
	}
	r.SetRules(access.Rules{Secret: "secret"})
	c.expect(`{"id":2,"result"`)
	if r.awaitWith("Page.addScriptToEvaluateOnNewDocument", `harm(`).ID != 1 {
		t.Error("the scripts changed places")
	}
}

func TestAContextInWhichAScriptWasRefusedIsAnnouncedAfresh(t *testing.T) {
	r := newRig(t)
	c, own := r.connect()
	r.chrome.Emit("OWN", "Runtime.executionContextCreated", cdp.Object{"context": cdp.Object{"id": 7, "name": "utility"}})
	c.expect("Runtime.executionContextCreated")
	r.SetRules(access.Rules{Secret: "secret", PausedAll: true})
	c.call(1, own, "Runtime.evaluate", `{"contextId":7}`)
	c.expect(`{"id":1,"result"`, "exceptionDetails", "has paused session")
	c.expect("Runtime.executionContextDestroyed", `"executionContextId":7`)
	c.expect("Runtime.executionContextCreated", `"name":"utility"`)
}
