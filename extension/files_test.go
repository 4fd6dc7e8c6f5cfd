package extension

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"testing"
)

func TestManifestGivesTheIDAndTheDigest(t *testing.T) {
	files, digest := bundle()
	var manifest struct {
		Key     []byte
		Release string `json:"version_name"`
		Icons   map[string]string
	}
	if err := json.Unmarshal(files["manifest.json"], &manifest); err != nil {
		t.Fatal(err)
	}
	// An id is the start of the key's hash, in hexadecimal with the digits a to p.
	var id []byte
	sum := sha256.Sum256(manifest.Key)
	for _, b := range sum[:16] {
		id = append(id, 'a'+b>>4, 'a'+b&15)
	}
	if string(id) != ID || manifest.Release != digest {
		t.Errorf("the manifest gives the id %s and the release %s", id, manifest.Release)
	}
	for _, icon := range manifest.Icons {
		if len(files[icon]) == 0 {
			t.Errorf("%s is not in the bundle", icon)
		}
	}
}

func TestWriteMendsOnlyWhatIsDamaged(t *testing.T) {
	dir := t.TempDir() + "/extension"
	if err := Write(dir); err != nil || Damaged(dir) != nil {
		t.Fatalf("got %v, with %q damaged", err, Damaged(dir))
	}
	sound, _ := os.Stat(dir + "/strip/content.js")
	if err := errors.Join(os.Remove(dir+"/manifest.json"), os.WriteFile(dir+"/worker.js", []byte("changed"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if got := Damaged(dir); !slices.Equal(got, []string{"manifest.json", "worker.js"}) {
		t.Errorf("damaged are %q", got)
	}
	if err := Write(dir); err != nil || Damaged(dir) != nil {
		t.Errorf("got %v, with %q damaged", err, Damaged(dir))
	}
	if now, _ := os.Stat(dir + "/strip/content.js"); !os.SameFile(sound, now) {
		t.Error("a sound file was replaced")
	}
}
