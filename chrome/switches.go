package chrome

import (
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

// mergeFeatures returns the arguments with one list of features to disable, ours among them, and at
// most one to enable. Of several lists, Chrome heeds only the last.
func mergeFeatures(args []string, disable ...string) []string {
	lists := map[string][]string{"enable-features": nil, "disable-features": disable}
	var merged, others []string
	for _, arg := range args {
		name, value := cutSwitch(arg)
		if _, isList := lists[name]; !isList {
			others = append(others, arg)
			continue
		}
		for feature := range strings.SplitSeq(value, ",") {
			if feature = strings.TrimSpace(feature); feature != "" && !slices.Contains(lists[name], feature) {
				lists[name] = append(lists[name], feature)
			}
		}
	}
	for _, name := range []string{"disable-features", "enable-features"} {
		if len(lists[name]) > 0 {
			merged = append(merged, "--"+name+"="+strings.Join(lists[name], ","))
		}
	}
	return append(merged, others...)
}
