package gateway

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"tabwarden/agent/browser/scripted"
	"tabwarden/agent/model"
	"tabwarden/agent/record/activity"
	"tabwarden/chrome/cdp"
	"tabwarden/extension"
)

func TestNothingPassesWhileTheStripIsInDoubt(t *testing.T) {
	r := newRig(t)
	c, own := r.connect()
	r.ForgetStrip()
	c.call(1, own, "DOM.getDocument", `{}`)
	r.chrome.Emit("OWN", "Runtime.consoleAPICalled", cdp.Object{})
	r.must(c.socket.Ping(t.Context())) // The reader has taken the call, and has not waited.
	if len(r.chrome.Calls("DOM.getDocument")) > 0 {
		t.Fatal("a call passed")
	}
	r.strip(scripted.Tab(1, "OWN", ""))
	c.expect(`{"id":1,"error":{"code":-32001`)
	c.expect("Target.detachedFromTarget", own)
	if c.expectNo("consoleAPICalled"); len(r.chrome.Calls("DOM.getDocument")) > 0 {
		t.Fatal("a call passed to a tab that had been taken back")
	}
}

func TestCallsWaitInOrderForTheStrip(t *testing.T) {
	r := newRig(t)
	c, own := r.connect()
	r.ForgetStrip()
	for id := range 50 {
		c.call(id, own, "DOM.getDocument", `{}`)
	}
	r.must(c.socket.Ping(t.Context()))
	r.strip(ownTab)
	c.expect(`{"id":49,"result"`)
	for want, call := range r.chrome.Calls("DOM.getDocument") {
		if call.ID != want {
			t.Fatalf("call %d came in place %d", call.ID, want)
		}
	}
}

func TestAWaitingCallHoldsUpOnlyItsOwnDevToolsSession(t *testing.T) {
	r := newRig(t)
	c, own := r.connect()
	r.chrome.On("Target.getTargetInfo", func(*scripted.Call) {})
	c.call(1, own, "Target.getTargetInfo", `{"targetId":"OWN-FRAME"}`)
	c.call(2, own, "Page.enable", `{}`)
	held := r.chrome.Await("Target.getTargetInfo", 1)
	c.expectNo(`{"id":2,`)
	r.dial() // A newcomer pings its session's other clients, and drops those that do not answer.
	r.chrome.On("Target.getTargetInfo", (*scripted.Call).Pass)
	held.Pass()
	c.expect(`{"id":1,"result"`)
	c.expect(`{"id":2,"result"`)
}

func TestAnActionWaitsForItsTabToWakeAndOthersDoNot(t *testing.T) {
	r := newRig(t)
	c, own := r.connect()
	r.chrome.On("Runtime.evaluate", func(*scripted.Call) {}) // The tab never draws.
	c.call(1, own, "Page.reload", `{}`)
	c.call(2, "", "Browser.getVersion", `{}`)
	c.expect(`{"id":1,"result"`)
	var order []string
	for _, call := range r.chrome.Calls("") {
		if byClient := call.ID > 0; byClient && (call.Method == "Page.reload" || call.Method == "Browser.getVersion") {
			order = append(order, call.Method)
		}
	}
	if r.chrome.Await("Page.startScreencast", 1).Target != "OWN" || strings.Join(order, " ") != "Browser.getVersion Page.reload" {
		t.Errorf("Chrome got %q", order)
	}
	if !r.Working("ours") || r.Working("theirs") {
		t.Error("the wrong session counts as working")
	}
}

func TestAFailedAttachIsTriedAgain(t *testing.T) {
	r := newRig(t)
	var failures atomic.Int32
	r.chrome.On("Target.attachToTarget", func(call *scripted.Call) {
		if failures.Add(1) <= 2 {
			call.Fail("not now")
		} else {
			call.Pass()
		}
	})
	c, _ := r.connect()
	c.expectNo("Target.attachedToTarget")
}

func TestClientsGetTheirTabsAfterOurOwnConnectionsDie(t *testing.T) {
	r := newRig(t)
	c, own := r.connect()
	c.call(1, own, "Page.reload", `{}`)
	c.expect(`{"id":1,"result"`)
	for _, method := range []string{"Target.setDiscoverTargets", "Page.startScreencast", "Target.setAutoAttach"} {
		r.chrome.Await(method, 1).Conn.Drop()
		r.chrome.Await(method, 2)
	}
	next, _ := r.connect()
	next.call(1, "", "Target.getTargets", `{}`)
	next.expect(`{"id":1,"result"`, "OWN-FRAME")
}

func TestSetChromeSaysWhyItFailed(t *testing.T) {
	chrome := scripted.New(t)
	ctx, cancel := context.WithCancel(t.Context())
	chrome.On("Target.setDiscoverTargets", func(call *scripted.Call) {
		call.Fail("not allowed")
		if len(callsWith(chrome, call.Method, string(call.Params))) == 2 { // It is trying again.
			cancel()
		}
	})
	if err := new(Gateway).SetChrome(ctx, chrome.Browser()); !strings.Contains(fmt.Sprint(err), "not allowed") {
		t.Errorf("got %v", err)
	}
}

func TestOpeningATabOutlastsTheExtensionsWorker(t *testing.T) {
	r := newRig(t)
	c, _ := r.connect()
	tickets, tab := make(chan string, 2), scripted.Tab(4, "NEW", "ours")
	next := &scripted.Extension{}
	next.OnOpen = func(ticket, _, _ string) (model.Tab, error) {
		tickets <- ticket
		r.chrome.Put(cdp.Target{ID: "NEW", Type: "page"})
		r.SetStrip(model.Strip{Tabs: []model.Tab{ownTab, tab}}, next)
		return tab, nil
	}
	r.extension.OnOpen = func(ticket, _, _ string) (model.Tab, error) {
		tickets <- ticket
		return model.Tab{}, extension.ErrNoAnswer
	}
	r.strip(ownTab)
	c.call(1, "", "Target.createTarget", `{}`)
	first := <-tickets
	r.SetStrip(model.Strip{Tabs: []model.Tab{ownTab}}, next)
	c.expect(`{"id":1,"result":{"targetId":"NEW"}}`)
	if c.take("Target.attachedToTarget", `"NEW"`) == "" || first == "" || <-tickets != first {
		t.Error("the tab came before its DevTools session, or was asked for with another ticket")
	}
}

func TestATakeBackEndsCallsInTheirOwnDevToolsSession(t *testing.T) {
	r := newRig(t)
	c, own := r.connect()
	r.chrome.On("DOM.getDocument", func(*scripted.Call) {})
	c.call(1, own, "DOM.getDocument", `{}`)
	r.chrome.Await("DOM.getDocument", 1)
	r.strip()
	c.expect(`{"id":1,"error":{"code":-32001`, `"sessionId":"`+own)
}

func TestATargetThatGoesEndsCallsAsChromeDoes(t *testing.T) {
	r := newRig(t)
	c := r.dial()
	c.call(1, "", "Target.attachToTarget", `{"targetId":"OWN-FRAME","flatten":true}`)
	frame := c.attached("OWN-FRAME")
	r.chrome.On("DOM.getDocument", func(*scripted.Call) {})
	c.call(2, frame, "DOM.getDocument", `{}`)
	held := r.chrome.Await("DOM.getDocument", 1)
	r.chrome.Remove("OWN-FRAME")
	held.Pass()
	const answer = `{"id":%d,"error":{"code":-32001,"message":"Session with given id not found."}}`
	c.expect(fmt.Sprintf(answer, 2))
	c.call(3, frame, "DOM.getDocument", `{}`)
	c.expect(fmt.Sprintf(answer, 3))
	c.expectNo(`{"id":2,`)
}

func TestATabThatGoesBackAndForthIsNeverAttachedTwice(t *testing.T) {
	r := newRig(t)
	c, _ := r.connect()
	for round := range 200 {
		r.strip()
		if round%3 == 0 {
			r.must(c.socket.Ping(t.Context()))
		}
		r.strip(ownTab)
	}
	attached := 1
	scripted.Eventually(t, "the tab to be attached again", func() bool {
		c.call(1, "", "Browser.getVersion", `{}`)
		c.expect(`{"id":1,`)
		for event := c.take("Target."); event != ""; event = c.take("Target.") {
			if attached--; strings.Contains(event, "attachedToTarget") {
				attached += 2
			}
			if attached != 0 && attached != 1 {
				t.Fatalf("attached %d times at once", attached)
			}
		}
		return attached == 1
	})
}

func TestAPopupWithAnOpenerRunsOnlyAfterItsClientsCall(t *testing.T) {
	r := newRig(t)
	c, own := r.connect()
	c.call(1, own, "Page.reload", `{}`)
	holder := r.awaitWith("Target.setAutoAttach", `"page"`).Conn
	c.expect(`{"id":1,`)
	r.chrome.Put(cdp.Target{ID: "POPUP", Type: "page", Opener: "OWN", CanAccessOpener: true})
	scripted.Eventually(t, "the hold", func() bool { return r.shared.Get().keeper.Popups.Held("POPUP") != nil })
	r.strip(ownTab, scripted.Tab(4, "POPUP", "ours"))
	c.call(2, c.attached("POPUP"), "Runtime.runIfWaitingForDebugger", `{}`)
	if first, second := r.chrome.Await("Runtime.runIfWaitingForDebugger", 1), r.chrome.Await("Runtime.runIfWaitingForDebugger", 2); first.ID != 2 || second.Conn != holder {
		t.Errorf("first %s, then %s", first.Raw, second.Raw)
	}
}

func TestAPopupDoesNotWaitForAClientThatWillNotBeGivenIt(t *testing.T) {
	r := newRig(t)
	c := r.dial()
	c.call(1, "", "Target.attachToTarget", `{"targetId":"OWN","flatten":true}`)
	c.call(2, c.attached("OWN"), "Page.reload", `{}`)
	r.awaitWith("Target.setAutoAttach", `"page"`)
	c.expect(`{"id":2,`)
	r.chrome.Put(cdp.Target{ID: "POPUP", Type: "page", Opener: "OWN"})
	popups := r.shared.Get().keeper.Popups
	scripted.Eventually(t, "the hold", func() bool { return popups.Held("POPUP") != nil })
	popups.Held("POPUP").LetLoad() // Its hold would now outlast the test's patience.
	r.strip(ownTab, scripted.Tab(4, "POPUP", "ours"))
	scripted.Eventually(t, "its release", func() bool { return popups.Held("POPUP") == nil })
}

func TestAPopupThatOnlyDownloadsMayHaveLeftTheStripAlready(t *testing.T) {
	r := newRig(t)
	c, own := r.connect()
	c.call(1, own, "Page.reload", `{}`)
	c.call(2, "", "Browser.setDownloadBehavior", `{"behavior":"default","eventsEnabled":true}`)
	r.awaitWith("Target.setAutoAttach", `"page"`)
	c.expect(`{"id":2,"result"`)
	r.chrome.Put(cdp.Target{ID: "THEIRS", Type: "page", Opener: "PERSON"})
	r.chrome.Put(cdp.Target{ID: "POPUP", Type: "page", Opener: "OWN"})
	scripted.Eventually(t, "the hold", func() bool { return r.shared.Get().keeper.Popups.Held("POPUP") != nil })
	for _, frame := range []string{"THEIRS", "POPUP"} {
		r.chrome.Emit("", "Browser.downloadWillBegin", cdp.Object{"guid": "from " + frame, "frameId": frame})
	}
	c.expect("Browser.downloadWillBegin", `"frameId":"OWN"`, "from POPUP")
	c.expectNo("from THEIRS")
}

func TestASitesWorkerComesAndGoesWithItsOtherUsers(t *testing.T) {
	r := newRig(t)
	c, _ := r.connect()
	r.chrome.Put(cdp.Target{ID: "WORKER", Type: "service_worker", URL: "https://www.shop.example/sw.js"})
	worker := c.attached("WORKER")
	c.call(1, worker, "Network.setCookies", `{}`)
	c.expect(`{"id":1,"error"`, "not for a worker")
	r.chrome.Put(cdp.Target{ID: "AD", Type: "iframe", Parent: "PERSON", URL: "https://shop.example/ad"})
	c.expect("Target.detachedFromTarget", worker)
	r.chrome.Remove("AD")
	c.attached("WORKER")
}

func TestCookiesStayInTheSharedProfile(t *testing.T) {
	r := newRig(t)
	c := r.dial()
	c.call(1, "", "Storage.getCookies", `{}`)
	if c.expect(`{"id":1,"result"`); !strings.Contains(string(r.chrome.Await("Storage.getCookies", 1).Params), scripted.Profile) {
		t.Error("the call did not name the profile")
	}
	r.chrome.On("Storage.getCookies", func(call *scripted.Call) { call.Fail("Failed to find browser context for id PROFILE") })
	r.chrome.On("Network.getAllCookies", func(call *scripted.Call) { call.Reply(cdp.Object{"cookies": []cdp.Object{{"name": call.Target}}}) })
	c.call(2, "", "Storage.getCookies", `{}`)
	c.expect(`{"id":2,"result":{"cookies":[{"name":"OWN"}]}}`)
	for id, method := range []string{"Storage.getCookies", "Target.createTarget", "Browser.setDownloadBehavior"} {
		c.call(id, "", method, `{"browserContextId":"ANOTHER"}`)
		c.expect(fmt.Sprintf(`{"id":%d,"error"`, id), "Failed to find browser context")
	}
}

func TestDownloadsOfAChatGoToItsFolderAndCanBeCancelledLate(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	var recorded sync.Map
	r := newRig(t, func(g *Gateway) {
		g.DownloadFolder = func(string) string { return to }
		g.OnActivity = func(events ...activity.Event) { recorded.Store(events[0].Path, events[0].Kind) }
	})
	c, _ := r.connect()
	for _, d := range []struct{ guid, frame, want string }{{"person's", "PERSON", ""}, {"first", "OWN", "report.txt"}, {"second", "OWN", "report-1.txt"}} {
		file := filepath.Join(from, d.guid)
		r.must(os.WriteFile(file, []byte(d.guid), 0o600))
		r.chrome.Emit("", "Browser.downloadWillBegin", cdp.Object{"guid": d.guid, "frameId": d.frame, "suggestedFilename": "../report.txt"})
		r.chrome.Emit("", "Browser.downloadProgress", cdp.Object{"guid": d.guid, "state": "completed", "filePath": file})
		if d.want != "" {
			scripted.Eventually(t, d.want, func() bool { _, ok := recorded.Load(filepath.Join(to, d.want)); return ok })
		}
	}
	if left, _ := filepath.Glob(from + "/*"); len(left) != 1 || filepath.Base(left[0]) != "person's" {
		t.Errorf("Chrome's folder has %q", left)
	}
	c.call(1, "", "Browser.cancelDownload", `{"guid":"first"}`)
	c.expect(`{"id":1,"result"`)
	c.call(2, "", "Browser.cancelDownload", `{"guid":"person's"}`)
	c.expect(`{"id":2,"error"`)
	c.expectNo("Browser.download")
}
