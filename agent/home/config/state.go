package config

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	mathrand "math/rand/v2"
	"net"
	"os"
	"strconv"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// ErrCorrupt is wrapped by the error about a file of ours that makes no sense.
var ErrCorrupt = errors.New("the file is corrupt")

// State is state.json: what is chosen once, and the switches that survive a restart.
type State struct {
	Version     int      `json:"version"`
	Secret      string   `json:"secret"`               // from which each session's token is made
	DebugPort   int      `json:"debug_port,omitempty"` // is kept in a file that has it, and opens nothing
	GatewayPort int      `json:"gateway_port"`
	MachineID   string   `json:"machine_id"`
	Stopped     bool     `json:"stopped,omitempty"` // "Keep Chrome running" is off
	SigningIn   bool     `json:"signing_in,omitempty"`
	PausedAll   bool     `json:"paused_all,omitempty"`
	Paused      []string `json:"paused,omitempty"`
	TakenOver   []string `json:"taken_over,omitempty"` // those of Paused that only a take-over has paused

	Profiles map[string]Switches `json:"profiles,omitempty"` // of the named ones
}

// ReadJSON decodes a file of format version 1. A file that is not there leaves value alone.
func ReadJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var header struct{ Version int }
	if json.Unmarshal(data, &header) == nil && header.Version > 1 {
		return fmt.Errorf("%s is of version %d, from a newer release: upgrade tabwarden", path, header.Version)
	}
	if header.Version != 1 || json.Unmarshal(data, value) != nil {
		return fmt.Errorf("%s: %w", path, ErrCorrupt)
	}
	return nil
}

// WriteJSON replaces a file whole or not at all, and only if it would change.
func WriteJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	if old, _ := os.ReadFile(path); bytes.Equal(old, data) {
		return nil
	}
	return renameio.WriteFile(path, data, 0o600)
}

// State reads the state, and chooses it on first use.
func (h Home) State() (State, error) { return h.EditState(func(*State) {}) }

// EditState changes the state, safely against other processes. With no file, edit gets the zero
// State. Whatever it leaves unset is chosen afresh.
func (h Home) EditState(edit func(*State)) (State, error) {
	lock := flock.New(h.Path(StateFile + ".lock"))
	if err := lock.Lock(); err != nil {
		return State{}, err
	}
	defer lock.Close()
	var s State
	if err := ReadJSON(h.Path(StateFile), &s); err != nil {
		return State{}, err
	}
	edit(&s)
	s.complete()
	return s, WriteJSON(h.Path(StateFile), s)
}

// PeekState reads the state as State does, but saves nothing that it had to choose.
func (h Home) PeekState() (State, error) {
	var s State
	if err := ReadJSON(h.Path(StateFile), &s); err != nil {
		return State{}, err
	}
	s.complete()
	return s, nil
}

func (s *State) complete() {
	s.Version = 1
	if s.Secret == "" {
		s.Secret = rand.Text()
	}
	if s.MachineID == "" {
		s.MachineID, _ = MachineID()
	}
	if s.GatewayPort == 0 {
		s.GatewayPort = freePort(0)
	}
}

// freePort stays below the ports that the system hands to outgoing connections.
func freePort(notThis int) (port int) {
	for range 100 {
		port = 20000 + mathrand.IntN(10000)
		if port == notThis {
			continue
		}
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			_ = listener.Close()
			break
		}
	}
	return port
}
