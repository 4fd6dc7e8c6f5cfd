package alerts

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"text/template"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
)

func TestWebhookErrorsHoldNoAddress(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(r.URL.RawQuery)
		w.Header().Set("Location", "/SECRET?200")
		http.Error(w, r.URL.Path, code)
	}))
	try := func(address, want string) {
		t.Helper()
		err := call(t.Context(), http.MethodPost, address, []byte("{}"))
		if (err == nil) != (want == "") || errors.Is(err, errRejected) != (want == "400") {
			t.Errorf("%s: got %v", address, err)
		} else if err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") || strings.Contains(err.Error(), "127.0.0.1")) {
			t.Errorf("%s: got %v", address, err)
		}
	}
	for code, want := range map[string]string{"200": "", "204": "", "302": "redirects", "400": "400", "404": "404", "429": "429", "503": "503"} {
		try(server.URL+"/SECRET?"+code, want)
	}
	try(strings.Replace(server.URL, "http:", "https:", 1)+"/SECRET", "HTTPS")
	server.Close()
	try(server.URL+"/SECRET", "connection refused")
}

func TestCommand(t *testing.T) {
	home := config.Home(t.TempDir())
	t.Setenv("HOME", string(home))
	if err := os.WriteFile(home.Path("notify"), []byte("#!/bin/sh\ngrep -q test\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		command []string
		want    string
	}{
		{[]string{"./notify"}, ""},
		{[]string{"~/notify"}, ""},
		{[]string{"true"}, ""},
		{[]string{"no-such-program"}, "not found"},
		{[]string{"curl -d @- https://SECRET.test"}, "quotes of its own"},
		{[]string{"sh", "-c", `echo no way to "$0" with "$1" >&2; exit 3`, "https://SECRET.test", "tk_SECRET_SECRET"}, "exit status 3: no way to … with …"},
		{[]string{"sh", "-c", "yes | head -c 1000000 >&2; false"}, "exit status 1"},
	} {
		err := run(t.Context(), home, c.command, []byte(`{"event": "test"}`))
		if (err == nil) != (c.want == "") || err != nil && (!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "SECRET") || len(err.Error()) > 400) {
			t.Errorf("%q: got %v", c.command, err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := run(ctx, home, []string{"sh", "-c", "sleep 600; true"}, nil); err == nil || !strings.Contains(err.Error(), "did not end") {
		t.Errorf("got %v", err)
	}
}

// Each mock reads a request as that service's manual says that it does.
func TestRecipes(t *testing.T) {
	doc, err := os.ReadFile("../../../docs/alerts.md")
	if err != nil {
		t.Fatal(err)
	}
	for origin, read := range map[string]func(r *http.Request, body map[string]any) string{
		"https://hooks.slack.com": func(r *http.Request, body map[string]any) string {
			if text, _ := body["text"].(string); r.Header.Get("Content-Type") == "application/json" {
				return text
			}
			return ""
		},
		"https://ntfy.sh": func(r *http.Request, body map[string]any) string {
			var shown strings.Builder
			if query := r.URL.Query(); query.Get("tpl") == "yes" {
				_ = template.Must(template.New("").Option("missingkey=error").Parse(query.Get("t")+": "+query.Get("m"))).Execute(&shown, body)
			}
			return shown.String()
		},
	} {
		shown := make(chan string, 1)
		mock := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			var body map[string]any
			_ = json.NewDecoder(r.Body).Decode(&body)
			shown <- r.Method + " " + read(r, body)
		}))
		recipe := regexp.MustCompile(`webhook = "` + regexp.QuoteMeta(origin) + `(.*)`).FindSubmatch(doc)
		service := Service{Settings: &settings.Store{Home: config.Home(t.TempDir()), ReadOnly: true}}
		if err := os.WriteFile(service.Settings.Home.Path(config.ConfigFile), []byte("[alerts]\nwebhook = \""+mock.URL+string(recipe[1])), 0o600); err != nil {
			t.Fatal(err)
		}
		service.Settings.Reload()
		if _, failures, err := service.Test(t.Context()); err != nil || failures != nil {
			t.Fatal(failures, err)
		}
		host, _ := os.Hostname()
		if got := <-shown; got != "POST "+host+": This is a test of tabwarden's alerts." {
			t.Errorf("%s shows %q", origin, got)
		}
		mock.Close()
	}
}
