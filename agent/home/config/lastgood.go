package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"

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

func (h Home) checkNotBlank(data []byte, inForce Config) error {
	text, _ := asUTF8(data) // What cannot be read is named when it is parsed.
	if len(bytes.Trim(text, " \t\r\n\x00")) > 0 {
		return nil
	}
	last, _ := h.LastGoodConfig() // With none, there are no rules to keep.
	if !slices.ContainsFunc(slices.Concat(inForce.Sites, last.Sites), Section.Limits) {
		return nil
	}
	return fmt.Errorf("%s is empty or missing, so its site rules stay in force: copy them back from %s, or to drop them save the file with just the line `version = 1`",
		h.Path(ConfigFile), lastGoodFile)
}
