package cdp_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/browser/scripted"
	"tabwarden/chrome/cdp"
)

func open(t *testing.T, parent *cdp.Conn, handle func(cdp.Message)) *cdp.Conn {
	t.Helper()
	conn, err := parent.Open(t.Context(), handle)
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

func TestEachConnHearsOnlyItsOwnSessions(t *testing.T) {
	chrome := scripted.New(t, cdp.Target{ID: "A", Type: "page"}, cdp.Target{ID: "B", Type: "page"})
	heard := map[string]chan cdp.Message{"A": make(chan cdp.Message, 9), "B": make(chan cdp.Message, 9)}
	for target, inbox := range heard {
		conn := open(t, chrome.Conn, func(m cdp.Message) { inbox <- m })
		session, err := conn.Attach(t.Context(), target)
		if attached := <-inbox; err != nil || attached.Session != "" || bytes.HasSuffix(attached.Raw, []byte(`"}`)) {
			t.Fatalf("an event of the Conn's own session names one: %s, %v", attached.Raw, err)
		}
		chrome.Emit(target, "Page.of"+target, cdp.Object{})
		_ = conn.Relay(t.Context(), 7, "", "Browser.getVersion", nil)
		if event, reply := <-inbox, <-inbox; event.Method != "Page.of"+target || event.Session != session || reply.ID != 7 {
			t.Errorf("%s got %s and %s", target, event.Raw, reply.Raw)
		}
	}
	if len(heard["A"])+len(heard["B"]) > 0 {
		t.Error("one heard what was for the other")
	}
}

func TestAConnThatIsNotReadDelaysNoOther(t *testing.T) {
	chrome, goOn := scripted.New(t), make(chan struct{})
	defer close(goOn)
	open(t, chrome.Conn, func(cdp.Message) { <-goOn })
	other := open(t, chrome.Conn, nil)
	for range 1000 {
		chrome.Emit("", "Browser.noise", cdp.Object{})
	}
	if err := other.Call(t.Context(), "", "Browser.getVersion", nil, nil); err != nil {
		t.Error(err)
	}
}

func TestAHandlerThatStopsAtAReplyDelaysNoOtherAndKeepsItsOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, chrome := io.Pipe()
		_, to := io.Pipe()
		heard, goOn := make(chan int, 9), make(chan struct{})
		root := cdp.Connect(from, to, func(m cdp.Message) {
			if m.ID == 1 {
				<-goOn
			}
			heard <- m.ID
		})
		defer root.Close()
		for id := 1; id <= 3; id++ {
			synctest.Wait()
			_, _ = fmt.Fprintf(chrome, `{"id":%d,"result":{}}%c`, id, 0) // It returns once it has been read.
		}
		close(goOn)
		if got := []int{<-heard, <-heard, <-heard}; !slices.Equal(got, []int{1, 2, 3}) {
			t.Errorf("the replies came in the order %v", got)
		}
	})
}

func TestClosingAConnEndsThoseWithinItAndNoOther(t *testing.T) {
	chrome := scripted.New(t)
	outer, other := open(t, chrome.Conn, nil), open(t, chrome.Conn, nil)
	inner := open(t, outer, nil)
	outer.Close()
	<-inner.Done()
	if err := inner.Call(t.Context(), "", "Browser.getVersion", nil, nil); !errors.Is(err, cdp.ErrClosed) {
		t.Errorf("the inner one: %v", err)
	}
	if err := other.Call(t.Context(), "", "Browser.getVersion", nil, nil); err != nil {
		t.Errorf("the other: %v", err)
	}
	if detach := chrome.Await("Target.detachFromTarget", 1); !strings.Contains(string(detach.Params), outer.Session()) {
		t.Errorf("Chrome was told %s", detach.Params)
	}
}

func TestAMessageThatWouldEndThePipeIsRefused(t *testing.T) {
	chrome := scripted.New(t)
	err := chrome.Conn.Relay(t.Context(), 1, "", "Runtime.evaluate", make([]byte, cdp.MaxMessage))
	if err == nil || !strings.Contains(err.Error(), "100 MiB") {
		t.Errorf("got %v", err)
	}
	if err := chrome.Conn.Call(t.Context(), "", "Browser.getVersion", nil, nil); err != nil || len(chrome.Calls("")) != 1 {
		t.Errorf("afterwards: %v, and Chrome has had %d calls", err, len(chrome.Calls("")))
	}
}

func TestACallGivesUpOnAChromeThatReadsNothing(t *testing.T) {
	from, _ := io.Pipe()
	_, to := io.Pipe()
	conn := cdp.Connect(from, to, nil)
	defer conn.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	for _, text := range []string{"small", strings.Repeat("large", 1<<20)} {
		if err := conn.Call(ctx, "", "Runtime.evaluate", cdp.Object{"expression": text}, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	}
}
