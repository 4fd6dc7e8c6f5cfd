package alerts

import (
	"context"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model/health"
)

// A monitor stands in for the whole network.
type monitor struct{ status, beats atomic.Int64 }

func (m *monitor) RoundTrip(*http.Request) (*http.Response, error) {
	m.beats.Add(1)
	return &http.Response{StatusCode: int(m.status.Load()), Body: io.NopCloser(strings.NewReader(""))}, nil
}

func TestHeartbeatFollowsTheSettings(t *testing.T) {
	var m monitor
	network := client.Transport
	client.Transport = &m
	defer func() { client.Transport = network }()
	synctest.Test(t, func(t *testing.T) {
		service := Service{Settings: &settings.Store{Home: config.Home(t.TempDir()), ReadOnly: true}}
		configure := func(text string) {
			if err := os.WriteFile(service.Settings.Home.Path(config.ConfigFile), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			service.Settings.Reload()
		}
		during := func(span time.Duration, status int64) (beats int64, problems []health.Problem) {
			m.status.Store(status)
			time.Sleep(span)
			return m.beats.Swap(0), service.Problems()
		}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		m.status.Store(http.StatusOK)
		configure("[alerts]\nheartbeat = \"http://127.0.0.1/SECRET\"\nheartbeat_every = \"2m\"")
		go service.Serve(ctx, nil)

		if beats, problems := during(9*time.Minute, http.StatusOK); beats != 5 || problems != nil {
			t.Errorf("got %d beats and %+v", beats, problems)
		}
		if _, problems := during(5*time.Minute, http.StatusNotFound); len(problems) != 1 || problems[0].Code != health.HeartbeatFailing.Code || strings.Contains(problems[0].Message, "SECRET") {
			t.Errorf("got %+v", problems)
		}
		if _, problems := during(2*lastRetry, http.StatusOK); problems != nil {
			t.Errorf("got %+v", problems)
		}
		configure("")
		if beats, _ := during(time.Hour, http.StatusOK); beats != 0 {
			t.Errorf("got %d beats after it was switched off", beats)
		}
	})
}
