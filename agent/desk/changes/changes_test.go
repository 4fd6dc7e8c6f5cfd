package changes

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/record/activity"
	"tabwarden/chrome/cdp"
)

// rig is a tracker with one tab of the session "shop", which draws at once.
type rig struct {
	*Tracker
	page *Page

	mu       sync.Mutex
	lines    []string
	pictures int64
}

func newRig(t *testing.T) *rig {
	r := &rig{}
	r.Tracker = New(t.Context(), Host{
		Pictures: func() bool { return true },
		Keep: func([]byte) int64 {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.pictures++
			return r.pictures
		},
		Record: func(events ...activity.Event) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.lines = append(r.lines, fmt.Sprint(events[0].Summary(), " #", events[0].Picture))
		},
	})
	r.page = r.Watch(func() string { return "shop" }, 7, "PAGE", func(method string, _ any) {
		if method == "Page.startScreencast" {
			go r.hear("Page.screencastFrame", cdp.Object{"data": []byte("jpeg")})
		}
	})
	r.arrive()
	return r
}

func (r *rig) hear(method string, params cdp.Object) {
	raw, _ := json.Marshal(cdp.Object{"method": method, "params": params})
	r.page.Hear(cdp.Message{Method: method, Raw: raw})
	time.Sleep(time.Millisecond)
}

func (r *rig) arrive() {
	r.hear("Page.frameNavigated", cdp.Object{"frame": cdp.Object{"id": "PAGE", "url": "https://crm.example/"}})
}

func (r *rig) acts(action, label string) {
	payload, _ := json.Marshal(cdp.Object{"action": action, "label": label, "at": time.Now().UnixMilli()})
	r.hear("Runtime.bindingCalled", cdp.Object{"name": Binding, "payload": string(payload)})
}

func (r *rig) client(action, label string) {
	r.Working(7)
	r.acts(action, label)
}

func (r *rig) begin(url string) {
	r.began(write{ID: "1", Session: "shop", Tab: 7, Method: "POST", URL: url, At: float64(time.Now().UnixMilli()), page: "PAGE"})
	time.Sleep(time.Millisecond)
}

func (r *rig) post(url string) {
	r.begin(url)
	r.ended("1", outcome{Status: 200})
	time.Sleep(time.Millisecond)
}

func TestWhatLedToAWrite(t *testing.T) {
	const own, click = "https://api.crm.example/", "click “Save” #0"
	const labelled, bare = "“Save” POST " + own + " 200 #1", "POST " + own + " 200 #0"
	for name, c := range map[string]struct {
		story func(*rig)
		want  []string
	}{
		"two writes share a picture": {func(r *rig) { r.client("click", "Save"); r.post(own); r.post(own) }, []string{click, labelled, labelled}},
		"too long after":             {func(r *rig) { r.client("click", "Save"); time.Sleep(reach); r.post(own) }, []string{click, bare}},
		"on the next page":           {func(r *rig) { r.client("click", "Save"); r.arrive(); r.post(own) }, []string{click, bare}},
		"the person's click":         {func(r *rig) { r.acts("click", "Save"); r.post(own) }, []string{bare}},
		"another site's":             {func(r *rig) { r.client("click", "Save"); r.post("https://ads.example/a") }, []string{click, "POST https://ads.example/… 200 #0"}},
		"no answer":                  {func(r *rig) { r.begin(own); time.Sleep(time.Minute) }, []string{"POST " + own + " (no answer yet) #0"}},
		"after a slow yes": {func(r *rig) {
			r.client("click", "Save")
			time.Sleep(time.Minute)
			r.hear("Page.javascriptDialogClosed", nil)
			r.post(own)
		}, []string{click, labelled}},
		"an answer after the next click": {func(r *rig) {
			r.client("click", "Save")
			r.begin(own)
			r.client("click", "Next")
			r.ended("1", outcome{Status: 200})
		}, []string{click, "click “Next” #0", labelled}},
		"a run of keys": {func(r *rig) {
			for range 5 {
				r.client("typing", "Save")
				time.Sleep(2 * time.Second)
			}
			r.post(own)
		}, []string{"typing “Save” #0", labelled}},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t)
			c.story(r)
			time.Sleep(time.Second)
			r.mu.Lock()
			defer r.mu.Unlock()
			if !slices.Equal(r.lines, c.want) {
				t.Errorf("%s: got %q, want %q", name, r.lines, c.want)
			}
		})
	}
}

func TestLastIsOnlyTheSessionsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		check := func(session, page, want string) {
			if label, _, jpeg := r.Last(t.Context(), session, page); label+" "+string(jpeg) != want {
				t.Errorf("%s in %s: got %q and %q, want %q", session, page, label, jpeg, want)
			}
		}
		check("shop", "PAGE", " jpeg")
		r.client("click", "Save")
		check("shop", "PAGE", "Save jpeg")
		check("shop", "POPUP", "Save jpeg")
		check("bank", "PAGE", " ")
		check("bank", "POPUP", " ")
		time.Sleep(pictureTimeout)
	})
}
