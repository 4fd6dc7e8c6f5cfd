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

// rows is the table in docs/architecture.md. Imports run down it or along a row, and never up.
var rows = [][]string{
	{"cmd"},
	{"agent"},
	{"agent/ui"},
	{"agent/chat", "agent/gate0", "agent/selftest"},
	{"agent/api"},
	{"agent/gateway"},
	{"agent/sites", "agent/desk"},
	{"agent/browser"},
	{"agent/record"},
	{"agent/home"},
	{"agent/model"},
	{"chrome", "launchd", "extension", "assets"},
}

// rowOf is a package's row, or -1 if it has been given none.
func rowOf(pkg string) int {
	return slices.IndexFunc(rows, func(folders []string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool {
			return pkg == folder || folder != "agent" && strings.HasPrefix(pkg, folder+"/")
		})
	})
}

// The packages that only decide, and the imports that would let them act.
var (
	deciding = []string{"agent/model", "agent/model/web", "agent/gateway/policy", "agent/sites/access"}
	acting   = []string{"io", "net", "net/http", "os", "os/exec", "syscall", "tabwarden/chrome/cdp"}
)

func mayImport(pkg, imported string) bool {
	ours, inModule := strings.CutPrefix(imported, "tabwarden/")
	switch {
	case slices.Contains(deciding, pkg) && slices.Contains(acting, imported):
		return false
	case strings.HasPrefix(imported, "fyne.io/systray"):
		return pkg == "agent/ui/menu"
	case !inModule:
		return true
	}
	return rowOf(pkg) >= 0 && rowOf(ours) >= rowOf(pkg) && ours != "agent/browser/scripted" // That one is only for tests.
}

// The files are parsed, since a build would see those of only one system.
func TestImportsRunDown(t *testing.T) {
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
				t.Errorf("%s imports %s: see rows", name, imported)
			}
		}
		return nil
	}
	for _, top := range []string{"cmd", "agent", "chrome", "extension", "launchd", "assets"} {
		if err := fs.WalkDir(os.DirFS(".."), top, check); err != nil {
			t.Error(err)
		}
	}
}
