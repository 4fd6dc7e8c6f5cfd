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
		keepAwake           bool
		want                []string
	}{
		"set up":               {fmt.Sprintf(pmset, 1, "0"), off, "tom", false, nil},
		"out of the box":       {fmt.Sprintf(pmset, 0, "1"), off, noLogin, false, []string{advicePowerLoss, adviceSleep, adviceAutoLogin}},
		"kept awake":           {fmt.Sprintf(pmset, 1, "1"), off, "tom", true, nil},
		"another's caffeinate": {fmt.Sprintf(pmset, 1, "1 (sleep prevented by powerd, caffeinate)"), off, "tom", false, []string{adviceSleep}},
		"awake for a while":    {fmt.Sprintf(pmset, 1, "1 (sleep prevented by coreaudiod)"), off, "tom", false, []string{adviceSleep}},
		"FileVault":            {" sleep 0", "FileVault is On.", noLogin, false, []string{adviceFileVault}},
		"unreadable":           {"signal: killed", "", "signal: killed", false, nil},
	} {
		h := mac(map[string]string{
			"pmset -g":        c.power,
			"fdesetup status": c.vault,
			"defaults read /Library/Preferences/com.apple.loginwindow autoLoginUser": c.login,
		})
		if diff := cmp.Diff(c.want, h.advice(t.Context(), c.keepAwake)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if h.os = "linux"; h.advice(t.Context(), c.keepAwake) != nil {
			t.Errorf("%s: advice on Linux", name)
		}
	}
}
