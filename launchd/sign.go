package launchd

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
)

// VerifySignature checks the installed app bundle. Only macOS has one: elsewhere
// the error is errors.ErrUnsupported.
func (s Service) VerifySignature(ctx context.Context) error {
	m, err := s.installed()
	if err != nil {
		return err
	}
	if a, ok := m.(launchAgent); ok {
		return a.verify(ctx)
	}
	return errors.ErrUnsupported
}

// sign signs ad hoc, which takes no certificate. The Go linker's own signature
// covers the binary alone, so a bundle around it would not verify.
func (a launchAgent) sign() Command { return Command{"codesign", "--force", "--sign", "-", a.bundle} }

func (a launchAgent) seal(ctx context.Context) error {
	if r := a.run(ctx, a.sign()); !r.ok() {
		return r.fail("the app is not signed, so macOS may forget the permissions that you give it: correct this, then run `tabwarden install` again")
	}
	return nil
}

func (a launchAgent) verify(ctx context.Context) error {
	if r := a.run(ctx, Command{"codesign", "--verify", "--strict", a.bundle}); !r.ok() {
		return r.fail("the app's signature does not verify")
	}
	return nil
}

// originFile records which program a bundle's binary is a signed copy of.
func originFile(path string, binary File) File {
	// Installed from itself, the copy keeps the origin that it has.
	if recorded, err := os.ReadFile(path); err == nil && binary.inPlace() {
		return textFile(path, string(recorded))
	}
	return textFile(path, fmt.Sprintf("%x\n", sha256.Sum256(binary.data)))
}
