package chrome

import (
	"fmt"
	"slices"
	"strings"
)

const pinnedSwitch = "profile-directory"

// cutSwitch reads an argument as Chrome does, which trims it and takes one hyphen or two.
func cutSwitch(arg string) (name, value string) {
	arg, isSwitch := strings.CutPrefix(strings.TrimSpace(arg), "-")
	if !isSwitch {
		return "", ""
	}
	name, value, _ = strings.Cut(strings.TrimPrefix(arg, "-"), "=")
	return name, value
}

// PinnedBy returns the inner folder of the profile that arguments ask for, or "".
func PinnedBy(args []string) (folder string) {
	for _, arg := range args {
		if name, value := cutSwitch(arg); name == pinnedSwitch {
			folder = value
		}
	}
	return folder
}

// mergeList returns the arguments with one switch of this name, which lists ours and then all of theirs.
// Of several, Chrome heeds only the last.
func mergeList(args []string, name string, ours ...string) []string {
	var others []string
	for _, arg := range args {
		switch named, value := cutSwitch(arg); named {
		case name:
			for item := range strings.SplitSeq(value, ",") {
				item = strings.TrimSpace(item)
				if item != "" && !slices.Contains(ours, item) {
					ours = append(ours, item)
				}
			}
		default:
			others = append(others, arg)
		}
	}
	if len(ours) == 0 {
		return others
	}
	return append([]string{"--" + name + "=" + strings.Join(ours, ",")}, others...)
}

// Throwaway adds to the flags of a Chrome that may be killed, and that no person uses. On a Mac each would leave a
// clone of the app on disk. The address bar's web popups would cost each new window a second of processor.
func Throwaway(args []string) []string {
	return mergeList(args, "disable-features", "MacAppCodeSignClone", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI")
}

// WithoutPorts adds to Chrome's flags, so that no request of any page or worker can reach these ports
// of this machine. A port of 0 is left out.
func WithoutPorts(args []string, ports ...int) []string {
	var rules []string
	for _, port := range slices.Compact(slices.Sorted(slices.Values(ports))) {
		for host := range strings.FieldsSeq("localhost localhost. *.localhost *.localhost. 127.* 0.0.0.0 [::*]") {
			if port != 0 {
				rules = append(rules, fmt.Sprintf("MAP %s:%d ~NOTFOUND", host, port))
			}
		}
	}
	return mergeList(args, "host-resolver-rules", rules...)
}
