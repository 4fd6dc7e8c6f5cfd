package launchd

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAdvice(t *testing.T) {
	const (
		pmset = `System-wide power settings:
Currently in use:
 Sleep On Power Button 1
 autorestart          %d
 disksleep            10
 sleep                %s
 displaysleep         10`
		off     = "FileVault is Off."
		noLogin = "The domain/default pair of (/Library/Preferences/com.apple.loginwindow, autoLoginUser) does not exist"
	)
	for name, c := range map[string]struct {
		power, vault, login string
		want                []string
	}{
		"set up":            {fmt.Sprintf(pmset, 1, "0"), off, "tom", nil},
		"out of the box":    {fmt.Sprintf(pmset, 0, "1"), off, noLogin, []string{advicePowerLoss, adviceSleep, adviceAutoLogin}},
		"kept awake":        {fmt.Sprintf(pmset, 1, "1 (sleep prevented by powerd, caffeinate)"), off, "tom", nil},
		"awake for a while": {fmt.Sprintf(pmset, 1, "1 (sleep prevented by coreaudiod)"), off, "tom", []string{adviceSleep}},
		"FileVault":         {" sleep 0", "FileVault is On.", noLogin, []string{adviceFileVault}},
		"unreadable":        {"signal: killed", "", "signal: killed", nil},
	} {
		h := mac(map[string]string{
			"pmset -g":        c.power,
			"fdesetup status": c.vault,
			"defaults read /Library/Preferences/com.apple.loginwindow autoLoginUser": c.login,
		})
		if diff := cmp.Diff(c.want, h.advice(t.Context())); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if h.os = "linux"; h.advice(t.Context()) != nil {
			t.Errorf("%s: advice on Linux", name)
		}
	}
}
