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

// layer orders the packages. None imports one from a higher layer.
func layer(pkg string) int {
	switch top, _, _ := strings.Cut(pkg, "/"); {
	case top == "cmd":
		return 3
	case pkg == "agent":
		return 2
	case top == "agent":
		return 1
	}
	return 0
}

// withoutIO is all that agent/owner may import.
var withoutIO = []string{"cmp", "errors", "fmt", "maps", "regexp", "slices", "strings", "unicode", "unicode/utf8"}

func mayImport(pkg, imported string) bool {
	ours, inModule := strings.CutPrefix(imported, "tabwarden/")
	switch {
	case pkg == "agent/owner":
		return slices.Contains(withoutIO, imported)
	case strings.HasPrefix(imported, "fyne.io/systray"):
		return pkg == "agent/menu"
	}
	return !inModule || layer(ours) <= layer(pkg)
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
				t.Errorf("%s imports %s", name, imported)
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
