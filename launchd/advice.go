package launchd

import (
	"context"
	"strings"
)

const (
	adviceSleep = "This Mac sleeps when idle, which stops every agent. " +
		"Set `keep_awake = true` under [agent] in config.toml, or run `sudo pmset -c sleep 0`."
	advicePowerLoss = "This Mac stays off after a power cut. Run `sudo pmset autorestart 1`."
	adviceAutoLogin = "After a restart, tabwarden waits until someone logs in. " +
		"Turn on automatic login in System Settings > Users & Groups."
	adviceFileVault = "FileVault rules out automatic login, so after a restart tabwarden waits until someone logs in. " +
		"For a planned restart, use `sudo fdesetup authrestart`."
)

// AdviceFor lists the settings that keep a Mac from running the agent unattended,
// each with its remedy. It is empty elsewhere, and silent on what it cannot read.
func AdviceFor(ctx context.Context, keepAwake bool) []string {
	return thisHost().advice(ctx, keepAwake)
}

// Advice is AdviceFor with keep_awake off.
func Advice(ctx context.Context) []string { return AdviceFor(ctx, false) }

func (h *host) advice(ctx context.Context, keepAwake bool) []string {
	if h.os != "darwin" {
		return nil
	}
	power := h.run(ctx, Command{"pmset", "-g"})
	vault := h.run(ctx, Command{"fdesetup", "status"})
	login := h.run(ctx, Command{"defaults", "read", "/Library/Preferences/com.apple.loginwindow", "autoLoginUser"})
	return append(powerAdvice(power.output, keepAwake), loginAdvice(vault.output, login.output)...)
}

// powerAdvice reads the output of `pmset -g`.
func powerAdvice(pmset string, keepAwake bool) []string {
	var advice []string
	for line := range strings.Lines(pmset) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		name, off := fields[0], fields[1] == "0"
		switch {
		// "(sleep prevented by caffeinate)" proves nothing: Claude Code runs one for the length of a turn.
		case name == "sleep" && !off && !keepAwake:
			advice = append(advice, adviceSleep)
		case name == "autorestart" && off:
			advice = append(advice, advicePowerLoss)
		}
	}
	return advice
}

// loginAdvice reads the output of `fdesetup status` and of `defaults read` for autoLoginUser.
func loginAdvice(fdesetup, autoLoginUser string) []string {
	switch {
	case strings.Contains(fdesetup, "FileVault is On"):
		return []string{adviceFileVault}
	case strings.Contains(autoLoginUser, "does not exist"):
		return []string{adviceAutoLogin}
	}
	return nil
}
