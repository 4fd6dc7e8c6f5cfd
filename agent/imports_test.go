package agent

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// tiers orders the packages under agent/, internal or not. Each imports only those of earlier tiers.
var tiers = []string{
	"claude desktop handshake health latest logout owner plain policy watchdog",
	"activity devport gate0 jar link mover private resources restore scripted tidy viewer",
	"config control lease targets verdicts",
	"background consent dashboard facts fence hidden journal mcp menu npm selftest settings",
	"alerts chat gateway metrics port",
	"supervisor",
}

// tier is a package's place in the order of the whole module, or -1 if it has been given none.
func tier(pkg string) int {
	top, rest, _ := strings.Cut(pkg, "/")
	name, _, _ := strings.Cut(strings.TrimPrefix(rest, "internal/"), "/")
	switch at := slices.IndexFunc(tiers, func(names string) bool { return slices.Contains(strings.Fields(names), name) }); {
	case top == "cmd":
		return len(tiers) + 2
	case pkg == "agent":
		return len(tiers) + 1
	case top != "agent":
		return 0
	case at < 0:
		return -1
	default:
		return at + 1
	}
}

// withoutIO is all that the pure packages may import.
var withoutIO = strings.Fields(`cmp errors fmt iter maps net/netip net/url regexp slices strings unicode unicode/utf8 tabwarden/extension
	github.com/nlnwa/whatwg-url/url golang.org/x/net/publicsuffix`)

func mayImport(pkg, imported string) bool {
	ours, inModule := strings.CutPrefix(imported, "tabwarden/")
	switch {
	case pkg == "agent/owner" || pkg == "agent/internal/policy":
		return slices.Contains(withoutIO, imported)
	case strings.HasPrefix(imported, "fyne.io/systray"):
		return pkg == "agent/menu"
	case !inModule:
		return true
	case ours == "agent/internal/scripted" || tier(ours) < 0: // The first is only for tests.
		return false
	}
	return tier(ours) < tier(pkg) || tier(ours) == 0 && tier(pkg) == 0 || strings.HasPrefix(ours, pkg+"/") && pkg != "agent"
}

// The files are parsed, since a build would see those of only one system.
func TestImportsRunOneWay(t *testing.T) {
	module := os.DirFS("..")
	check := func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if imported, _ := strconv.Unquote(spec.Path.Value); !mayImport(path.Dir(name), imported) {
				t.Errorf("%s imports %s: see tiers", name, imported)
			}
		}
		return nil
	}
	for _, top := range []string{"cmd", "agent", "chrome", "extension", "launchd", "assets"} {
		if err := fs.WalkDir(module, top, check); err != nil {
			t.Error(err)
		}
	}
}
