package recent

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"time"
)

func TestFolderKeepsItsNewestFiles(t *testing.T) {
	folder := Folder(t.TempDir() + "/new")
	for age := 6; age >= 0; age-- {
		file := folder.File(fmt.Sprint("../", age))
		if err := errors.Join(folder.MakeRoom(3), os.WriteFile(file, nil, 0o600), os.Chtimes(file, time.Time{}, time.Now().AddDate(0, 0, -age))); err != nil {
			t.Fatal(err)
		}
	}
	for age := range 7 {
		if _, err := os.Stat(folder.File(fmt.Sprint("../", age))); (err == nil) != (age <= 3) {
			t.Errorf("of age %d: %v", age, err)
		}
	}
}
