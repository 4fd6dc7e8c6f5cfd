package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
)

// MachineID tells this computer from every other. It is a hash, since the system's id is private.
func MachineID() (string, error) {
	id := systemID()
	if id == "" {
		return "", errors.New("this machine has no id")
	}
	sum := sha256.Sum256([]byte("tabwarden " + id))
	return hex.EncodeToString(sum[:8]), nil
}

// systemID asks until it has an answer, which cannot change under a running process. Asking costs a
// descriptor, and on a Mac a subprocess.
func systemID() string {
	knownID.Lock()
	defer knownID.Unlock()
	if knownID.id == "" {
		knownID.id = askSystem()
	}
	return knownID.id
}

var knownID struct {
	sync.Mutex
	id string
}

func askSystem() string {
	if runtime.GOOS == "darwin" {
		report, _ := exec.Command("/usr/sbin/ioreg", "-rd1", "-c", "IOPlatformExpertDevice").Output()
		return platformUUID(string(report))
	}
	for _, path := range []string{"/etc/machine-id", "/var/lib/dbus/machine-id"} {
		if data, _ := os.ReadFile(path); strings.TrimSpace(string(data)) != "" {
			return strings.TrimSpace(string(data))
		}
	}
	return ""
}

func platformUUID(report string) string {
	if match := regexp.MustCompile(`"IOPlatformUUID" = "([0-9A-Fa-f-]+)"`).FindStringSubmatch(report); match != nil {
		return match[1]
	}
	return ""
}
