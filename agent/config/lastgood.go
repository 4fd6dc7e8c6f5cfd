package config

import (
	"errors"
	"io/fs"
	"os"

	"github.com/google/renameio/v2"
)

// lastGoodFile is a copy of config.toml as the agent last read it with no mistake.
const lastGoodFile = "config.good.toml"

// RememberConfig keeps a copy of config.toml, unless it has a mistake.
func (h Home) RememberConfig() error {
	data, err := os.ReadFile(h.Path(ConfigFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := parse(data); err != nil {
		return err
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
