package metrics

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"tabwarden/agent/browser/scripted"
	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model"
	"tabwarden/agent/model/health"
	"tabwarden/agent/model/proof"
)

func scrape(r Reading) string {
	var text strings.Builder
	write(&text, r)
	return text.String()
}

func busy() Reading {
	r := Reading{
		Verdicts: map[proof.Reason]int{proof.OK: 7, proof.Timeout: 2, "SECRET": 3, "from_a_newer_release": 1},
		Free:     map[string]uint64{"home": 5000},
		Status: model.Status{
			Ready: true, Problems: []health.Problem{health.DiskLow.With("SECRET", "1"), health.DiskLow.With("SECRET", "2")},
			Sessions: []model.Session{{Name: "SECRET", Clients: 2, Private: 1}, {Name: "SECRET-2", Clients: 1}},
		},
	}
	r.Status.Tabs.Owned, r.Status.Tabs.Yours, r.Status.Restarts.Chrome, r.Status.Chrome.Memory = 4, 9, 6, 1234
	return r
}

func TestValues(t *testing.T) {
	text := scrape(busy())
	for _, want := range []string{
		"ready 1", "chrome_restarts_total 6", "chrome_memory_bytes 1234", "clients 3", "sessions 2", `disk_free_bytes{disk="home"} 5000`,
		`tabs{owner="session"} 4`, `tabs{owner="person"} 9`, `tabs{owner="private"} 1`, `problem{code="disk_low"} 1`, `problem{code="disk_full"} 0`,
		`verdicts_total{reason="ok"} 7`, `verdicts_total{reason="paused"} 0`, `verdicts_total{reason="other"} 4`,
	} {
		if !strings.Contains(text, "\ntabwarden_"+want+"\n") {
			t.Errorf("no %s", want)
		}
	}
	if strings.Contains(scrape(Reading{}), "verdicts_total") {
		t.Error("a record that cannot be read looks like a counter that was reset")
	}
}

func TestSeriesAreFixedAndDocumented(t *testing.T) {
	series := func(r Reading) string { return regexp.MustCompile(`(?m) [-+.e\d]+$`).ReplaceAllString(scrape(r), "") }
	got := series(busy())
	if want := series(Reading{Verdicts: map[proof.Reason]int{}, Free: map[string]uint64{"home": 1}}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	doc, err := os.ReadFile("../../../docs/alerts.md")
	types := regexp.MustCompile(`# TYPE (\w+) (\w+)`).FindAllStringSubmatch(got, -1)
	if err != nil || len(types) == 0 {
		t.Fatal(err, got)
	}
	for _, m := range types {
		if name, kind := m[1], m[2]; !strings.Contains(string(doc), name) || (kind == "counter") != strings.HasSuffix(name, "_total") {
			t.Errorf("%s, a %s, is not in the manual or has the wrong type", name, kind)
		}
	}
}

func TestPagesMayNotScrape(t *testing.T) {
	for _, c := range []struct {
		host, header string
		want         int
	}{
		{"127.0.0.1:9464", "Accept", http.StatusOK},
		{"localhost:1234", "Accept", http.StatusOK},
		{"rebound.test:9464", "Accept", http.StatusForbidden},
		{"127.0.0.1:9464", "Origin", http.StatusForbidden},
		{"127.0.0.1:9464", "Sec-Fetch-Site", http.StatusForbidden},
	} {
		request, reply := httptest.NewRequest(http.MethodGet, "http://"+c.host+"/metrics", nil), httptest.NewRecorder()
		request.Header.Set(c.header, "any")
		if handler(func(context.Context) Reading { return busy() }).ServeHTTP(reply, request); reply.Code != c.want {
			t.Errorf("%+v: got %d", c, reply.Code)
		}
	}
}

func TestServerFollowsTheSettings(t *testing.T) {
	squatter, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := Server{Settings: &settings.Store{Home: config.Home(t.TempDir()), ReadOnly: true}}
	configure := func(text string) {
		if err := os.WriteFile(server.Settings.Home.Path(config.ConfigFile), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		server.Settings.Reload()
	}
	serves := func() bool {
		reply, err := http.Get("http://" + squatter.Addr().String() + "/metrics")
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	}
	go server.Serve(t.Context(), func(context.Context) Reading { return busy() })

	configure(fmt.Sprintf("[metrics]\nport = %d", squatter.Addr().(*net.TCPAddr).Port))
	scripted.Eventually(t, "the problem of a taken port", func() bool { return server.Trouble.Get() != nil })
	_ = squatter.Close()
	scripted.Eventually(t, "metrics", func() bool { return server.Trouble.Get() == nil && serves() })
	configure("")
	scripted.Eventually(t, "their end", func() bool { return !serves() })
}
