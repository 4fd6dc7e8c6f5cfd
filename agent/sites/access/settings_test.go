package access

import (
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tabwarden/agent/home/config"
	"tabwarden/agent/home/settings"
	"tabwarden/agent/model/health"
)

const denyBank = "[sites]\ndeny = ['bank.example']\n"

// opens reads the files, and requires that of these sites just some are open to the session shop.
func opens(t *testing.T, store *settings.Store, want string) {
	t.Helper()
	var open []string
	sites := From(store.Reload()).SitesOf("shop")
	for _, name := range []string{"bank", "mail", "news"} {
		if sites.Page("https://"+name+".example/").Access == Open {
			open = append(open, name)
		}
	}
	if got := strings.Join(open, " "); got != want {
		t.Errorf("open are %q, want %q", got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAMistakeOpensNoSiteEvenAcrossARestart(t *testing.T) {
	for text, open := range map[string]string{
		"nonsense":                            "mail news",
		"[sites]\ndeny = ['bank']":            "mail news",
		"[sites]\ndney = ['bank.example']":    "mail news",
		"[site]\ndeny = []":                   "mail news",
		"version = 2":                         "mail news",
		"[sites]\ndeny = [“mail.example”]":    "news",
		"[sessions.shop]\nask = mail.example": "news",
	} {
		t.Run(text, func(t *testing.T) {
			home := config.Home(t.TempDir())
			running := &settings.Store{Home: home}
			write(t, home, denyBank)
			opens(t, running, "mail news")
			write(t, home, text)
			for _, store := range []*settings.Store{running, {Home: home}, {Home: home, ReadOnly: true}} {
				opens(t, store, open)
			}
			write(t, home, "[sites]\ndeny = ['news.example']")
			opens(t, running, "bank mail")
		})
	}
}

func TestAMistakeGrantsNoAllowance(t *testing.T) {
	store := &settings.Store{Home: config.Home(t.TempDir())}
	store.Reload()
	const sound = "[session.shop]\nallow = ['sound']\n"
	if write(t, store.Home, sound+"nonsense"); From(store.Reload()).Of("shop").Allows(config.Sound) {
		t.Error("it was granted")
	}
	if write(t, store.Home, sound); !From(store.Reload()).Of("shop").Allows(config.Sound) {
		t.Error("the mended file did not grant it")
	}
}

func TestWithNothingToGoByEverySiteIsClosed(t *testing.T) {
	for name, spoil := range map[string]func(config.Home) error{
		"a mistake from the start": func(h config.Home) error { return os.WriteFile(h.Path(config.ConfigFile), []byte("nonsense"), 0o600) },
		"a link to nowhere":        func(h config.Home) error { return os.Symlink("gone", h.Path(config.ConfigFile)) },
		"corrupt choices":          func(h config.Home) error { return os.WriteFile(h.Path(config.ChoicesFile), []byte("{"), 0o600) },
		"newer choices": func(h config.Home) error {
			return os.WriteFile(h.Path(config.ChoicesFile), []byte(`{"version":2}`), 0o600)
		},
	} {
		t.Run(name, func(t *testing.T) {
			store := &settings.Store{Home: config.Home(t.TempDir())}
			must(t, spoil(store.Home))
			opens(t, store, "")
			if problems := store.Problems(); len(problems) == 0 || !strings.Contains(problems[0].Message, "Every site is closed") {
				t.Errorf("the problems are %+v", problems)
			}
		})
	}
}

func keepOffBank(c *config.SiteChoices) { c.KeptOff = []string{"bank.example"} }

func TestChoicesOutliveTheirFileAndTheAgent(t *testing.T) {
	store := &settings.Store{Home: config.Home(t.TempDir())}
	path := store.Home.Path(config.ChoicesFile)
	must(t, store.ForceChoices(keepOffBank))
	opens(t, &settings.Store{Home: store.Home}, "mail news")

	must(t, os.Remove(path))
	opens(t, store, "mail news")
	must(t, os.WriteFile(path, []byte("{"), 0o600))
	opens(t, store, "mail news")
	_, err := store.Repair(t.Context(), health.FileCorrupt.Code)
	must(t, err)
	store.Reload()
	opens(t, &settings.Store{Home: store.Home}, "mail news")
}

func TestAChoiceHoldsThoughItCannotBeSavedAndIsSavedLater(t *testing.T) {
	store := &settings.Store{Home: config.Home(t.TempDir())}
	store.Reload()
	must(t, os.Mkdir(store.Home.Path(config.ChoicesFile), 0o700))
	if err := store.ForceChoices(keepOffBank); !errors.Is(err, settings.ErrUnsaved) {
		t.Errorf("got %v", err)
	}
	opens(t, store, "mail news")
	must(t, os.Remove(store.Home.Path(config.ChoicesFile)))
	store.Reload()
	opens(t, &settings.Store{Home: store.Home}, "mail news")
}

func TestAYesOfVersion1HoldsUntilItsTimeIsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // Its clock starts with the year 2000.
		store := &settings.Store{Home: config.Home(t.TempDir())}
		write(t, store.Home, "[sites]\nask = ['mail.example']")
		must(t, os.WriteFile(store.Home.Path(config.ChoicesFile), []byte(`{"version": 1, "kept_off": ["bank.example"],
			"yeses": [{"session": "shop", "site": "mail.example", "until": "2000-01-01T01:00:00Z"}]}`), 0o600))
		opens(t, store, "mail news")
		time.Sleep(time.Hour)
		opens(t, store, "news")
		opens(t, &settings.Store{Home: store.Home}, "news")
	})
}

func write(t *testing.T, home config.Home, text string) {
	t.Helper()
	if err := os.WriteFile(home.Path(config.ConfigFile), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAFileThatIsEmptyOrMissingOpensNoSite(t *testing.T) {
	store := &settings.Store{Home: config.Home(t.TempDir())}
	write(t, store.Home, denyBank)
	store.Reload()
	for _, blank := range []string{"", "\ufeff\r\n \n"} {
		write(t, store.Home, blank)
		opens(t, store, "mail news")
	}
	must(t, os.Remove(store.Home.Path(config.ConfigFile)))
	if store.Home.SetOwnWindow(true) == nil {
		t.Error("the menu has written a file with no rules")
	}
	opens(t, &settings.Store{Home: store.Home}, "mail news") // as after a restart
	must(t, os.RemoveAll(string(store.Home)))
	opens(t, store, "mail news")
	if problems := store.Problems(); len(problems) == 0 || !strings.Contains(problems[0].Message, "version = 1") {
		t.Errorf("no problem says how to drop the rules: %v", problems)
	}
	write(t, store.Home, "version = 1")
	opens(t, store, "bank mail news")
	write(t, store.Home, "")
	if err := store.Reload().ConfigErr; err != nil {
		t.Errorf("with no rules, an empty file is no mistake: %v", err)
	}
}
