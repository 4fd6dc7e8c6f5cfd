package config

import (
	"bytes"
	"errors"
	"os"
	"reflect"

	"github.com/google/renameio/v2"
)

// lastGoodFile is a copy of config.toml as the agent last read it with no mistake.
const lastGoodFile = "config.good.toml"

// Remember keeps a copy of config.toml, if that still says what was read from it.
func (h Home) Remember(read Config) error {
	data, err := h.readConfigFile()
	if err != nil {
		return err
	}
	if now, err := h.decode(ConfigFile, data); err != nil || !reflect.DeepEqual(now, read) {
		return errors.New("config.toml has just changed again")
	}
	if old, err := os.ReadFile(h.Path(lastGoodFile)); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return renameio.WriteFile(h.Path(lastGoodFile), data, 0o600)
}

// LastGoodConfig reads the settings that hold while config.toml has a mistake. It fails if the
// agent has never read good ones.
func (h Home) LastGoodConfig() (Config, error) {
	data, err := os.ReadFile(h.Path(lastGoodFile))
	if err != nil {
		return Config{}, err
	}
	return h.decode(lastGoodFile, data)
}
