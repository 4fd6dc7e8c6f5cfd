package launchd

import (
	"errors"
	"os"
	"testing"
)

func TestBundleIsSignedAfterEachChange(t *testing.T) {
	on(t, "darwin", func(t *testing.T, m *machine) {
		original := m.Binary
		for i, change := range []func(){
			func() {},
			func() { m.Icon = []byte("another icon") },
			func() { check(t, os.WriteFile(m.installedBinary(), []byte("damaged"), 0o755)) },
			func() { m.Binary, m.Version = m.installedBinary(), "v2" },
		} {
			change()
			m.do(Service.Install)
			m.do(Service.VerifySignature)
			m.do(Service.Install)
			m.wantAgent("first", i+1)
		}
		m.Binary = original
		m.do(Service.Install)
		m.wantAgent("first", 4)
	})
}

func TestServiceRunsWhenSigningFails(t *testing.T) {
	on(t, "darwin", func(t *testing.T, m *machine) {
		var warning error
		m.noSigning, m.Warn = true, func(err error) { warning = err }
		m.do(Service.Install)
		m.wantAgent("first", 1)
		wantError(t, warning, "not signed", "said codesign")
		m.refuses(Service.VerifySignature, "does not verify")

		m.noSigning = false
		m.do(Service.Install)
		m.do(Service.VerifySignature)
	})
}

func TestLinuxHasNoSignature(t *testing.T) {
	on(t, "linux", func(t *testing.T, m *machine) {
		m.do(Service.Install)
		if err := m.VerifySignature(t.Context()); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got %v", err)
		}
	})
}
