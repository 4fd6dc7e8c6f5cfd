package launchd

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"howett.net/plist"
)

const (
	bundleID   = "local.tabwarden"
	label      = bundleID + ".agent"
	trialLabel = bundleID + ".selftest"
)

func (a launchAgent) definition() string {
	return filepath.Join(a.home, "Library/LaunchAgents", a.label+".plist")
}

func (a launchAgent) owned() []string { return []string{a.definition(), a.bundle} }

func (a launchAgent) files(ctx context.Context, s Service) ([]File, error) {
	for _, path := range []string{s.Home, s.LogDir} {
		if folder := a.protectedFolder(path); folder != "" {
			return nil, fmt.Errorf("macOS keeps background jobs out of %s, which holds %s: set TABWARDEN_HOME to a folder elsewhere", folder, path)
		}
	}
	contents := filepath.Join(a.bundle, "Contents")
	binary, err := binaryFile(filepath.Join(contents, "MacOS/tabwarden"), s.Binary)
	if err != nil {
		return nil, err
	}
	info, err := plistFile(filepath.Join(contents, "Info.plist"), bundleInfo(s))
	if err != nil {
		return nil, err
	}
	job, err := plistFile(a.definition(), jobInfo(s, a.label, binary.Path))
	if err != nil {
		return nil, err
	}
	icon := File{Path: filepath.Join(contents, "Resources/tabwarden.icns"), data: s.Icon, mode: 0o644}
	origin := originFile(filepath.Join(contents, "Resources/origin.sha256"), binary)
	// Signing changes the binary. It is in place if it came from this one, and its seal is whole.
	binary.Changed = !origin.inPlace() || !binary.hasMode() || a.verify(ctx) != nil
	return append([]File{binary}, compared(origin, icon, info, job)...), nil
}

// protectedFolder names the privacy-protected folder that holds path, if any.
func (a launchAgent) protectedFolder(path string) string {
	for _, name := range []string{"Desktop", "Documents", "Downloads"} {
		folder := filepath.Join(a.home, name)
		if strings.HasPrefix(strings.ToLower(path)+"/", strings.ToLower(folder)+"/") {
			return folder
		}
	}
	return ""
}

func usage(what string) string { return "A page in an agent's Chrome wants to use " + what + "." }

func bundleInfo(s Service) map[string]any {
	return map[string]any{
		"CFBundleExecutable":            "tabwarden",
		"CFBundleIconFile":              "tabwarden.icns",
		"CFBundleIdentifier":            bundleID,
		"CFBundleInfoDictionaryVersion": "6.0",
		"CFBundleName":                  "tabwarden",
		"CFBundlePackageType":           "APPL",
		"CFBundleShortVersionString":    strings.TrimPrefix(s.Version, "v"),
		"LSUIElement":                   true, // no Dock icon
		"NSHighResolutionCapable":       true,
		// A private Chrome is our child, and asks in our name. With no text for a request, macOS may kill it.
		"NSBluetoothAlwaysUsageDescription": usage("Bluetooth"),
		"NSCameraUsageDescription":          usage("the camera"),
		"NSLocalNetworkUsageDescription":    usage("your local network"),
		"NSLocationUsageDescription":        usage("your location"),
		"NSMicrophoneUsageDescription":      usage("the microphone"),
	}
}

func jobInfo(s Service, label, binary string) map[string]any {
	return map[string]any{
		"Label":                       label,
		"AssociatedBundleIdentifiers": []string{bundleID}, // its name in Login Items
		"ProgramArguments":            []string{binary, "run"},
		"EnvironmentVariables":        s.environment(),
		"StandardOutPath":             s.crashLog(),
		"StandardErrorPath":           s.crashLog(),
		"LimitLoadToSessionType":      "Aqua",
		"RunAtLoad":                   true,
		"KeepAlive":                   map[string]bool{"SuccessfulExit": false}, // Quit exits 0
		"ThrottleInterval":            int(restartDelay.Seconds()),
		"ExitTimeOut":                 int(exitTimeout.Seconds()),
		"AbandonProcessGroup":         true,          // or a headless Chrome dies with us
		"ProcessType":                 "Interactive", // or CPU and I/O are throttled
	}
}

func plistFile(path string, keys map[string]any) (File, error) {
	text, err := plist.MarshalIndent(keys, plist.XMLFormat, "  ")
	if err != nil {
		return File{}, fmt.Errorf("cannot encode %s: %w", path, err)
	}
	return textFile(path, string(text)+"\n"), nil
}
